# %% [markdown]
# # 11. Beyond the papers
#
# Lesson 7 ended with a list of failures. Here we mend them one idea at a time, without leaving
# objective (4) or Algorithm 1, and arrive at the detector that `mslab detect` runs. Every idea
# starts from a fact about cameras or light.
#
# You need lessons 3, 7 and 10, and about 90 minutes.

# %%
SOURCE = "light-switch"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import numpy as np

import mslab
from mslab import ADMM, PixelCost, TotalVariation, course
from mslab.course import Exercise, Plot, heatmap, image
from mslab.default import cues, learning, recovery
from mslab.default.filters import local_max, local_min
from mslab.modsm.cut import minimum_cut
from mslab.modsm.paper import SPARSITY

clip = course.load(SOURCE, pixels=72 * 96)
clip

# %% [markdown]
# ## Where we are going
#
# Besides your clip we keep a few generated scenes, each of which isolates one trouble. `run` keeps
# every mask, and the whole result for the frames that we will look at closely.

# %%
scenes = {
    name: course.load(mslab.make_scene(name, size=(60, 80), length=length), length=length)
    for name, length in [("foliage", 130), ("busy-start", 60), ("shadow", 130), ("leave", 220)]
}


def run(method, scene, keep=()):
    masks, kept = [], {}
    for result in mslab.Detector(method).run(scene.frames):
        masks.append(result.mask)
        if result.index in keep:
            kept[result.index] = result
    return masks, kept


ladder = {"the paper": run(mslab.MODSM, clip)[0]}

# %% tags=["hide"]
# Figure: the paper, and where this lesson ends
late = max(clip.focus, 3 * len(clip) // 4)
goal = run(mslab.DEFAULT, clip)[0]
course.show(
    image(clip.frames[late], f"frame {late}"),
    clip.alarms(ladder["the paper"][late], late, clip.scored("MODSM", ladder["the paper"])),
    clip.alarms(goal[late], late, clip.scored("mslab's default", goal)),
)

# %% [markdown]
# ## First idea: every pixel has its own noise
#
# MODSM compares each squared error with one number, $\beta$. Where does such a comparison come
# from? Suppose that the residual $r_i$ of a background pixel is Gaussian with variance
# $\sigma_i^2$, and that an object may have any colour, with a constant density $p$. The price of
# an explanation is minus the logarithm of its probability, so the pixel is foreground if
#
# $$ \frac{r_i^2}{2\sigma_i^2} + \log\big(\sqrt{2\pi}\,\sigma_i\big) > -\log p . $$
#
# The logarithm changes slowly, so this is nearly a threshold on $z_i^2 = r_i^2/\sigma_i^2$. It is
# the paper's test $r_i^2/2 > \beta$ only if **all pixels have the same variance**. A leaf may vary
# ten times as much as a wall, so one $\beta$ is too low for the leaf and too high for the wall.
#
# Real noise has a second vice: it is not Gaussian. A glint can have $z^2 = 400$, and outvote a
# hundred quiet neighbours in the connectivity term. So we bound the evidence. The **surprise** is
#
# $$ S_i = \frac{z_i^2}{z_i^2 + 8} , $$
#
# which is proportional to $z^2$ near zero, is $1/2$ at about three standard deviations, and never
# passes 1. Now the only way to gather much evidence is to cover many pixels, as objects do.
#
# ### Exercise 11.1: a wall and a leaf
#
# On paper. A wall has $\sigma = 2$ grey levels and a leaf has $\sigma = 20$. A coat changes the
# wall by 12 levels, and the wind changes the leaf by 40. Give the two surprises, as
# `[coat, wind]`. Which of the two would a single $\beta$ report first?

# %% tags=["hide"]
# The check for exercise 11.1 (it holds the answer)
wall_and_leaf = Exercise(
    "11.1",
    [36 / 44, 4 / 12],
    mistakes={
        "those are the values of z squared. Now bound them.": [36, 4],
        "square z before you bound it.": [6 / 14, 2 / 10],
        "divide the squared residual by the variance, not by sigma.": [72 / 80, 80 / 88],
    },
    why="A single β would report the wind first.",
    tolerance=0.02,
)

# %%
surprises = [36 / (36 + 8), 4 / (4 + 8)]  # SOLUTION
wall_and_leaf.check(surprises)

# %% [markdown] tags=["hint"]
# First count standard deviations: $z = r/\sigma$.

# %% [markdown] tags=["solution"]
# The coat has $z = 6$ and $S = 0.82$; the wind has $z = 2$ and $S = 0.33$. In raw squared error the
# wind is eleven times the coat, so no $\beta$ keeps the coat and drops the wind.

# %% [markdown]
# ## Second idea: leave the objects out of the training
#
# We now need a variance for every pixel, and here is a trap. If someone walks by during training,
# the mean is smeared along their path and the variance there is huge: the detector is blind just
# where people walk. The median of lesson 1 ignores anything that is there for less than half the
# time. So take the median as a first background and the median deviation as a first $\sigma$,
# mark what is far from them as objects, and compute the mean, $U$ and the variance from the rest.

# %%
mslab.explain(learning.clean_start)

# %% [markdown]
# That is enough for a method. Its planes are luma (brightness) and chroma (two colour
# differences), whose noise is closer to independent than that of red, green and blue. Its $v$ is a
# weighted fit, as in lesson 5, and its $\mu$ is fixed, as lesson 4 advised. Besides $U$, it keeps
# learning the mean and the variance.
#
# In place of $e_i$, its loss is $0.4\,S_i$ plus 0.35 times the mean of $S$ nearby. That is at most
# 0.75, and we set the fee for foreground to about half of it. The same rule will hold as we add
# evidence: **a pixel is foreground when half of the possible evidence is in.**


# %%
def priced(method, fee, edges=None, outline=0.35):
    """The same method with another fee for foreground, and a price of outline to match."""
    others = [term for term in method.terms if term.name not in ("sparsity", "connectivity")]
    terms = (SPARSITY, *others, TotalVariation(outline * fee, edges))
    return method.replace(terms=terms).with_weight("sparsity", fee)


own_noise = mslab.MODSM.without("saliency").replace(
    planes=cues.luma_chroma,
    picture=cues.picture,
    loss=cues.surprise_loss,
    start=learning.clean_start,
    v_step=learning.weighted_projection,
    updates=(learning.U_step, learning.mean_step, learning.noise_step),
    solver=ADMM(mu=0.33, a=1, iterations=4, warm=True, trace=False),
    rank=3,
    training=100,
    eta=0.01,
)
own_noise = priced(own_noise, 0.4)
ladder["+ own noise, clean start"] = run(own_noise, clip)[0]

# %% tags=["hide"]
# Figure: what the two ideas learn
rows = []
for name in "foliage", "busy-start":
    scene = scenes[name]
    at = scene.focus
    papers_masks = run(mslab.MODSM, scene)[0]
    our_masks, kept = run(own_noise, scene, [at])
    sigma = 255 * np.sqrt(kept[at].frame.model.variance[0])
    rows.append(
        [
            scene.alarms(papers_masks[at], at, scene.scored("MODSM", papers_masks)),
            image(kept[at].background, "the clean background"),
            heatmap(sigma, "σ of luma, in grey levels", (0, 20)),
            scene.alarms(our_masks[at], at, scene.scored("own noise", our_masks)),
        ]
    )
course.show(*rows)

# %% [markdown]
# The map of $\sigma$ has found the trees, and the parts that MODSM misses are back. Yet the score
# has fallen: a more sensitive test gives everyone a rim, which the fourth idea will deal with. In
# the lower row people walk through every training frame, and that blinds MODSM. Of all of them,
# only a spot where feet keep landing has got into the clean background.
#
# ## Third idea: light multiplies
#
# A pixel's value is the light that falls on a surface, times the share that the surface reflects.
# A shadow, a lamp or the camera's exposure changes the first factor, by a gain $k$ that is nearly
# constant over a small window. An object changes the second. So if $u$ is the background in that
# window, a change of light gives $o = k u$, and for the gradients $\nabla o = k \nabla u$. Stack
# the window's gradients into vectors $p$ and $q$. The cosine of the angle between them,
#
# $$ \rho = \frac{\langle p, q\rangle}{\|p\|\,\|q\| + \varepsilon} , $$
#
# is 1 for every $k > 0$ when $\varepsilon = 0$, since $k$ cancels. An object's pattern has nothing
# to do with the pattern that it hides, and gives $\rho \approx 0$. The small $\varepsilon$ is for
# flat windows, where both vectors are only noise and the honest answer is "no evidence".
#
# ### Exercise 11.2: the correlation of two patches
#
# `o` and `u` are small grey patches. Take as a patch's gradients all of its horizontal and all of
# its vertical differences, and return $\rho$.


# %% tags=["hide"]
# The check for exercise 11.2 (it holds the answer)
def cosine(p, q, eps):
    return np.vdot(p, q) / (np.linalg.norm(p) * np.linalg.norm(q) + eps)


def two_patches(rng):
    u = rng.random((5, 5))
    return 0.6 * u + 0.3 * rng.random((5, 5)), u, 0.2


slopes = mslab.D.forward
same_pattern = Exercise(
    "11.2",
    lambda o, u, eps: cosine(slopes(o), slopes(u), eps),
    inputs=two_patches,
    mistakes={
        "you compare the pixels. Any two bright patches look alike that way.": cosine,
        "you use only the horizontal differences.": (
            lambda o, u, eps: cosine(slopes(o)[0], slopes(u)[0], eps)
        ),
        "without eps, a flat patch divides by zero.": (
            lambda o, u, eps: cosine(slopes(o), slopes(u), 0)
        ),
    },
)


# %%
def rho(o, u, eps):
    # BEGIN SOLUTION
    p, q = (np.r_[np.diff(x, axis=0).ravel(), np.diff(x, axis=1).ravel()] for x in (o, u))
    return p @ q / (np.linalg.norm(p) * np.linalg.norm(q) + eps)
    # END SOLUTION


same_pattern.check(rho)

# %% [markdown] tags=["hint"]
# Flatten `np.diff(o, axis=0)` and `np.diff(o, axis=1)`, and join them into one vector $p$.

# %% [markdown] tags=["solution"]
# Differences remove any added constant, and the norms remove any factor. What is left is the
# pattern alone. The package does this for all windows at once, with box filters for the sums.

# %% [markdown]
# The `texture` cost argues both ways. A surprising pixel with a high $\rho$ is excused. A pixel
# whose gradients *differ* from the background's is accused, by
# $\|p - q\|^2 / (\|p\|^2 + \|q\|^2 + \text{noise})$, which finds a coat of the wall's colour as
# long as its weave is not the wall's. Where the ground has no pattern, a weaker clue remains: a
# gain scales all three colour planes alike, so a `shadow` is darker but of the same hue.

# %%
mslab.explain(cues.texture)

# %% [markdown]
# ## Fourth idea: outlines are mixtures
#
# A lens blurs. A pixel on an outline is a mixture $o = a f + (1 - a) u$ of the object's colour $f$
# and the background, so its residual is $o - u = a (f - u)$. If its contrast is 30 standard
# deviations, then $a = 0.1$ is already surprising, and the mask grows a rim. We want the outline at
# $a = 1/2$. We do not know $f - u$, but a pixel wholly inside the object is close by, and it has
# the largest residual around. So
#
# $$ a \approx \frac{|o - u|}{\max_{\text{nearby}} |o - u|} , $$
#
# and that is the `coverage` cost, which counts only where something nearby is surprising. We also
# make an outline cheaper where the picture has an edge, as in lesson 10's last example.
#
# The widget's scene has two kinds of shadow: a broad, soft one on the wall at the right, and the
# people's thin, sharp ones. **Predict before you drag:** which kind will `texture` excuse? If you
# raise the weight of `shadow` until both are gone, what else goes?

# %%
with_light = own_noise.with_term(PixelCost(cues.texture, 0.7))
with_light = priced(with_light.with_term(PixelCost(cues.shadow, 0.33)), 0.75)
with_shape = with_light.with_term(PixelCost(cues.coverage, 0.65))
with_shape = priced(with_shape, 1, cues.colour_edges, outline=0.65)

ladder["+ texture, shadow"] = run(with_light, clip)[0]
ladder["+ outlines"] = run(with_shape, clip)[0]

# %% tags=["hide"]
# Widget: the cues and their weights
street = scenes["shadow"]
down, across = np.indices(street.size)
street.frames[105:] *= 1 - 0.4 * np.exp(-((down - 22) ** 2 + (across - 66) ** 2) / 130)[..., None]
looked_at = run(with_shape, street, range(106, 130, 3))[1]


def weighed(fee, texture, shadow, coverage, outline, t):
    frame = looked_at[t].frame
    maps = {
        "surprise": cues.surprise_loss(frame),
        "texture": texture * cues.texture(frame),
        "shadow": shadow * cues.shadow(frame),
        "coverage": coverage * cues.coverage(frame),
    }
    g = sum(maps.values()) - fee
    mask = minimum_cut(g, outline * cues.colour_edges(frame)) < 0.5
    return [
        [heatmap(cost, name, (-1, 1)) for name, cost in maps.items()],
        [
            image(street.frames[t], f"frame {t}"),
            heatmap(cues.correlation(frame), "the correlation ρ", (-1, 1)),
            heatmap(g, "the evidence g", (-1, 1)),
            street.alarms(mask, t, street.scored("mask", {t: mask})),
        ],
    ]


course.explore(
    weighed,
    fee=course.slider("fee for foreground", np.arange(1, 21) / 10, 1),
    texture=course.slider("texture", np.arange(21) / 10, 0.7),
    shadow=course.slider("shadow", np.arange(13) / 6, 1 / 3),
    coverage=course.slider("coverage", np.arange(14) * 0.13, 0.65),
    outline=course.slider("price of outline", np.arange(14) * 0.13, 0.65),
    t=course.slider("frame", list(looked_at), 115),
    solves=True,
)

# %% [markdown]
# Surprise and coverage light up on both kinds. Under the soft shadow $\rho$ stays near 1, and
# texture excuses it. Across a thin one, $k$ is not constant in any window, so its rim counts as new
# edges. The `shadow` cost cannot tell it from dark grey trousers, so a large weight takes the legs
# too. No cue is safe alone, which is why each is bounded and none has a weight above the fee.
#
# ## Fifth idea: a wrong background must be noticed
#
# The background learns only where $b$ says "background". That protects it from objects, and it is
# also a deadlock: a background that is wrong makes foreground, which stops it from being mended.
# A faster rate cannot break this, and lesson 5's floor swallows people who stand still too. We
# need steps that ask *why* a region is foreground.
#
# **Is it the light?** The median of $o_i / u_i$ over the last frame's background is the common
# gain, and `exposure` multiplies the model by it in every frame. A lamp is not so even. But if a
# quarter of the picture is surprising and most of that has a high $\rho$, it is the light, and
# `relight` takes the frame in at once, except where there are new edges.
#
# **Is it a ghost?** A parked van leaves. The model still shows it, so the empty road is foreground,
# and it keeps as still as a waiting person. The residual $|o - u|$ is the same if we swap frame and
# background, so it can never tell the two apart. But the region has an outline, and that outline
# is drawn in only one of the two pictures.

# %% tags=["hide"]
# Figure: a ghost's outline is in the background
road = scenes["leave"]
haunted = run(with_shape, road, [200])[1][200]
ghost = haunted.mask.astype(np.uint8)
rim = local_max(ghost, 3) > local_min(ghost, 3)


def steps_on_rim(y):
    return rim * (local_max(y, 3) - local_min(y, 3))


course.show(
    road.alarms(haunted.mask, 200, "the frame, and the ghost"),
    image(haunted.background, "the background"),
    heatmap(steps_on_rim(haunted.frame.o[0]), "edges on the outline: frame", (0, 0.6)),
    heatmap(steps_on_rim(haunted.frame.background[0]), "and background", (0, 0.6)),
)

# %% [markdown]
# ### Exercise 11.3: whose outline is it?
#
# `o` and `u` are one row of the frame and of the background, and `mask` is that row of the mask.
# Wherever two neighbours differ in `mask`, take the size of the step between them in `o`, less the
# size of the step in `u`. Return the sum: positive for an object, negative for a ghost.


# %% tags=["hide"]
# The check for exercise 11.3 (it holds the answer)
def vote(o, u, mask, size=np.abs):
    return float(np.abs(mslab.D.forward(1.0 * mask[None])[0, 0, :-1]) @ size_gap(o, u, size))


def size_gap(o, u, size):
    return size(o[1:] - o[:-1]) - size(u[1:] - u[:-1])


whose = Exercise(
    "11.3",
    vote,
    inputs=lambda rng: (*rng.random((2, 12)), np.arange(12) // 3 % 2 == rng.integers(2)),
    mistakes={
        "the sign is the wrong way round.": lambda o, u, mask: -vote(o, u, mask),
        "a step up and a step down are both edges: take their sizes.": (
            lambda o, u, mask: vote(o, u, mask, size=np.positive)
        ),
        "count only the steps where the mask changes.": (
            lambda o, u, mask: size_gap(o, u, np.abs).sum()
        ),
    },
)


# %%
def outline_vote(o, u, mask):
    # BEGIN SOLUTION
    on_outline = mask[1:] != mask[:-1]
    return (np.abs(np.diff(o)) - np.abs(np.diff(u)))[on_outline].sum()
    # END SOLUTION


whose.check(outline_vote)

# %% [markdown] tags=["hint"]
# `mask[1:] != mask[:-1]` has the same length as `np.diff(o)`.

# %% [markdown] tags=["solution"]
# Swapping `o` and `u` flips the sign, which is just what the residual could not do. The step
# `ghosts` takes this vote around each region, and absorbs one that loses it for 16 still frames.

# %% [markdown]
# **Is it the camera?** If shifting the model by a few pixels fits clearly better, `camera` shifts
# it. If nothing fits anywhere for five frames, as after a cut, `restart` trains again. And
# `blackout` learns nothing from black frames. Steps that run before the $v$-step are a method's
# `adjustments`, and those that run after $b$ is known are its `updates`.

# %%
with_recovery = with_shape.replace(
    adjustments=(recovery.blackout, recovery.camera, recovery.exposure),
    updates=(*with_shape.updates, recovery.ghosts, recovery.relight, recovery.restart),
)
ladder["+ recovery"] = run(with_recovery, clip)[0]

agreement = np.mean(np.equal(ladder["+ recovery"], goal))
print(f"Our method and mslab.DEFAULT agree on {agreement:.2%} of the pixels.")

# %% [markdown]
# ## The whole ladder
#
# **Predict before you drag:** on the generated scene, the light comes on at frame 120. Which is the
# first rung that survives it?

# %% tags=["hide"]
# Widget: one idea at a time
found = {name: np.mean(masks, axis=(1, 2)) for name, masks in ladder.items()}


def climb(rung, t):
    plot = Plot("how much is reported", "frame", "share of pixels", (0, len(clip)), (0, 1.02))
    plot.line(range(len(clip)), found[rung], "found")
    if len(clip.labelled) > 1:
        plot.line(clip.labelled, [np.mean(clip.truth[k] == 1) for k in clip.labelled], "true")
    masks = ladder[rung]
    return [clip.alarms(masks[t], t, clip.scored("all frames", masks)), plot.vline(t)]


course.explore(
    climb,
    rung=course.choice("up to", ladder),
    t=course.slider("frame", range(len(clip)), late),
)

# %%
methods = [mslab.MODSM, own_noise, with_light, with_shape, with_recovery]
crowd = scenes["busy-start"]
for (rung, masks), method in zip(ladder.items(), methods, strict=True):
    print(f"{rung:26}", clip.scored("your clip", masks), end="    ")
    print(crowd.scored("busy-start", run(method, crowd)[0]))

# %% [markdown]
# On the generated scene texture rides out the switch, since the pattern stays. Coverage undoes
# that: it trusts the residual, and the residual is now wrong everywhere. Only mending the
# background gives us both.
#
# A ladder flatters whichever idea happens to meet the scene's one trouble, and depends on the
# order of its rungs. The sterner test starts from the top and removes one idea at a time, on real
# video. That table is in `docs/results.md`, in mslab's repository. The constants here were tuned
# on the same videos, so expect lower scores on yours.
#
# ## Where it breaks
#
# ### Exercise 11.4: predict a failure
#
# A plain white van parks in front of a fence of black and white stripes, and stays. What happens?
#
# - `"a"`: It stays foreground, like any object that stops.
# - `"b"`: It is found, and then soon absorbed into the background.
# - `"c"`: It is never found, because it has no texture.

# %% tags=["hide"]
# The check for exercise 11.4 (it holds the answer)
van = Exercise(
    "11.4",
    "b",
    mistakes={
        "take the vote of exercise 11.3. Which picture has more edges along the outline?": "a",
        "the texture cost measures a change of pattern, and losing the stripes is one.": "c",
    },
)

# %%
fate = "b"  # SOLUTION
van.check(fate)

# %% [markdown] tags=["hint"]
# The vote assumes that the hidden background is smoother than the object's outline.

# %% [markdown] tags=["solution"]
# Along the outline the fence has an edge at every stripe. In the frame the van hides half of each
# such window, and where it meets a white stripe it has no outline at all. So the background wins
# the vote, and a real object is taken for a ghost. The next cell tries it.

# %%
fence = np.tile(np.where(np.arange(64) // 2 % 2, 0.9, 0.1), (140, 48, 1))
fence[60:, 14:34, 17:47] = 0.9
fence += np.random.default_rng(0).normal(0, 0.01, fence.shape)
detector = mslab.Detector(with_recovery.replace(training=50))
parked = [result.mask for result in detector.run(fence.clip(0, 1))]
course.show(
    image(fence[65], "a white van before a fence"),
    image(parked[65], "mask, 5 frames after it parks"),
    image(parked[139], "and 79 frames after"),
)

# %% [markdown]
# Each idea has such a blind spot, in the place where its assumption fails:
#
# | Idea | Assumes | Fails on |
# |---|---|---|
# | own noise | the background varies as it did before | a wind that rises |
# | clean start | each pixel is empty half of the time | someone who waits through the training |
# | texture, shadow | a pattern shows through a shadow | thin, hard shadows; grey clothes |
# | outlines | the strongest residual nearby is the same object | a pale arm beside a dark coat |
# | ghosts | an object's outline is sharper than what it hides | the van before the fence |
# | camera | the whole picture shifts alike | zoom, rotation, a walking camera |
#
# ## Recap
#
# - Measure each residual in units of its own pixel's noise, and bound it.
# - Train on the background alone, by finding the objects with medians first.
# - Light changes a pattern's strength but not its direction. Objects change both.
# - Selective learning deadlocks. Steps that explain the foreground break the deadlock.
# - All of this is still (4): per-pixel costs, one total variation, and the ADMM of lesson 4.
#
# That is the end of the course. Every row of the table above is an open problem, and
# [lesson 10](10_your_own_term.ipynb) showed how to find out whether you have solved it.
