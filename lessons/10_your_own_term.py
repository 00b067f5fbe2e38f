# %% [markdown]
# # 10. Your own term
#
# Every term in (4) began as a remark about video. Here we turn two new remarks into mathematics, a
# cost against shadows and a penalty on lonely pixels, and put each through the same routine:
# derive it, check it, and try hard to show that it does not help. Then we join the two papers.
#
# You need lessons 3, 4 and 7, lesson 9 for the last part, and about 90 minutes.

# %%
SOURCE = "shadow"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import cv2
import numpy as np

import mslab
from mslab import course, examples
from mslab.course import Exercise, heatmap, image
from mslab.motion import SC, combined_saliency, motion_saliency

clip = course.load(SOURCE, stride=5, length=36, pixels=60 * 80)
base = mslab.MODSM.replace(solver=mslab.exact_cut, training=10)  # we keep every fifth frame
results = list(mslab.Detector(base).run(clip.frames))
clip

# %% [markdown]
# ## Where we are going
#
# MODSM takes a shadow for a part of the person. We shall write a term of a few lines that knows
# better.


# %% tags=["hide"]
# Figure: the goal (it holds the answer to exercise 10.1)
def our_refund(o, u, k_min, *, k_max=1, axis=0, keep=1):
    k = ((u * o).sum(axis) / ((u * u).sum(axis) + 1e-12)).clip(k_min, k_max)
    return ((k * u - o) ** 2 - keep * (u - o) ** 2).sum(axis=0) / 2


goal = base.with_term(mslab.PixelCost(lambda f: our_refund(f.o, f.background, 0.5) / f.beta))
shown = results[clip.focus]
course.show(
    image(shown.image, "a frame"),
    clip.alarms(shown.mask, clip.focus, "MODSM"),
    clip.alarms(mslab.exact_cut(goal.problem(shown.frame)).b < 0.5, clip.focus, "with our term"),
)

# %% [markdown]
# We shall add it without touching the solver. That is possible because, for fixed $U$ and $v$,
# objective (4) has only two kinds of term:
#
# $$ \min_{b \in [0,1]^N}\ \sum_k \langle \text{cost}_k,\, b\rangle + \sum_j h_j(K_j b). $$
#
# | Kind | Speaks of | You supply | In MODSM |
# |---|---|---|---|
# | `PixelCost` | one pixel's label | a map; positive favours foreground | all but connectivity |
# | `Penalty` | how labels fit together | a linear $K$, a convex $h$, its prox | connectivity |
#
# A cost may depend on the frame in any way at all, because it is a constant while we solve for
# $b$. Weights are in units of $\beta$, so that they carry over from one video to another.
#
# ## The obvious remedy fails
#
# Lesson 7 taught us to try the threshold first. A shadow is fainter than most people, so perhaps
# a larger $\beta$ is all that we need.
#
# **Predict before you drag:** how large a factor will it take?


# %% tags=["hide"]
# Widget: a larger beta
def raised(factor, t):
    frame = results[t].frame
    method = base.replace(loss=lambda frame: base.loss(frame) / factor)
    mask = mslab.exact_cut(method.problem(frame)).b < 0.5
    return [
        image(frame.image, f"frame {t}"),
        heatmap(base.loss(frame), "reconstruction cost e", (0, 0.2)),
        clip.alarms(mask, t, clip.scored(f"β times {factor:g}", {t: mask})),
    ]


course.explore(raised, factor=course.slider("factor on β", 2 ** np.arange(9), 1), t=clip.slider())

# %% [markdown]
# On the generated scene it does work, at a factor of over 100, and only because these people
# contrast so strongly with a quiet street. In lesson 7, a factor of 32 wiped out everybody on
# `ripples`. The *size* of the residual is a poor clue to a shadow. Let us try its direction.
#
# ## A cost: shadows
#
# A surface reflects a fixed share of the light that falls on it. Take away some of the light, and
# red, green and blue all fall by about the same factor. So if the model's colour at a pixel is the
# 3-vector $u$, a shadow there has the colour
#
# $$ o \approx k\,u, \qquad k_{\min} \le k \le 1 . $$
#
# MODSM explains a background pixel by the *point* $u$. We let it use the whole *segment*, and pay
# only for the distance to that. To find the nearest point, expand the square:
#
# $$ \|k u - o\|^2 = k^2\, u^T u - 2k\, u^T o + o^T o . $$
#
# This is a parabola in $k$, lowest where $2k\,u^Tu = 2\,u^To$. It rises on both sides, so if its
# vertex is outside the interval, the nearer end is best:
#
# $$ k^\star = \operatorname{clip}_{[k_{\min},\,1]} \frac{u^T o}{u^T u} . $$
#
# Objective (4) already charges $\tfrac12\|u - o\|^2$ for $b = 1$. Our term refunds the difference:
#
# $$ \text{cost} = \tfrac12\|k^\star u - o\|^2 - \tfrac12\|u - o\|^2 . $$
#
# Check the sign before writing any code. $k = 1$ is allowed, so the cost is never positive: it
# favours background, as it should.
#
# ### Exercise 10.1: the refund
#
# `o` and `u` have shape (3, H, W). Return the cost, of shape (H, W). Add `1e-12` to $u^Tu$, for a
# background may be black.


# %% tags=["hide"]
# The check for exercise 10.1 (it holds the answer)
refunding = Exercise(
    "10.1",
    our_refund,
    inputs=lambda rng: (*rng.uniform(0.05, 1, (2, 3, 6, 7)), rng.uniform(0.5, 0.8)),
    mistakes={
        "without the clip, black trousers are a shadow too.": (
            lambda o, u, k_min: our_refund(o, u, -np.inf, k_max=np.inf)
        ),
        "a shadow is never brighter. Clip k at 1 as well.": (
            lambda o, u, k_min: our_refund(o, u, k_min, k_max=np.inf)
        ),
        "that is the new error alone. Subtract the old one, which (4) still charges.": (
            lambda o, u, k_min: our_refund(o, u, k_min, keep=0)
        ),
        "the sign is wrong: a positive cost favours foreground.": (
            lambda o, u, k_min: -our_refund(o, u, k_min)
        ),
        "each pixel has its own k. Sum over the channels only.": (
            lambda o, u, k_min: our_refund(o, u, k_min, axis=None)
        ),
    },
    why="The rest of the lesson now runs your code.",
)


# %%
def refund(o, u, k_min):
    # BEGIN SOLUTION
    k = ((u * o).sum(axis=0) / ((u * u).sum(axis=0) + 1e-12)).clip(k_min, 1)
    return ((k * u - o) ** 2 - (u - o) ** 2).sum(axis=0) / 2
    # END SOLUTION


refunding.check(refund)

# %% [markdown] tags=["hint"]
# `(u * o).sum(axis=0)` is $u^To$ at every pixel, and an (H, W) array `k` broadcasts against `u`.

# %% [markdown] tags=["solution"]
# One line for $k^\star$, and one for the cost.

# %% [markdown]
# To make it a term, wrap it in a function of the `frame`, which holds all that the detector knows:
# `o`, `background`, `residual`, `saliency`, `previous_b` and more. `check_term` then tries it on
# some frames. Until your answer is right, we use ours.

# %%
shadow_cost = refund if refunding.verdict else refunding.answer


def shadows(k_min=0.5, weight=1):
    def cost(frame):
        return shadow_cost(frame.o, frame.background, k_min) / frame.beta  # in units of beta

    return mslab.PixelCost(cost, weight, name="shadows")


mslab.check_term(shadows())


# %% tags=["hide"]
# Widget: the shadow term at work
def unshadow(k_min, weight, t):
    frame, before = results[t].frame, results[t].mask
    problem = base.with_term(shadows(k_min, weight)).problem(frame)
    after = mslab.exact_cut(problem).b < 0.5
    return [
        image(frame.image, f"frame {t}"),
        heatmap(problem.costs.get("shadows", 0 * frame.previous_b), "its cost", (-0.1, 0.1)),
        clip.alarms(before, t, clip.scored("MODSM", {t: before})),
        clip.alarms(after, t, clip.scored("with the term", {t: after})),
    ]


course.explore(
    unshadow,
    k_min=course.slider("darkest shadow k", np.arange(11) / 10, 0.5),
    weight=course.slider("weight", np.arange(9) / 4, 1),
    t=clip.slider(),
    solves=True,
)

# %% [markdown]
# On the generated scene the shadows are gone. Drag $k_{\min}$ to 0, and dark trousers go with
# them. But one frame of the video that inspired a term is no evidence. We need videos on which it
# could do harm.
#
# ### Exercise 10.2: predict a failure
#
# Where will the term do most harm?
#
# - `"a"`: `ripples`, where brightly dressed people pass in front of water.
# - `"b"`: `camouflage`, where a coat is a slightly darker shade of the wall's colour.
# - `"c"`: Nowhere, because a better model of the background can only help.

# %% tags=["hide"]
# The check for exercise 10.2 (it holds the answer)
harm = Exercise(
    "10.2",
    "b",
    mistakes={
        "is a red coat a multiple of blue water?": "a",
        "the segment explains more backgrounds. Does it explain any objects too?": "c",
    },
    why="The table below gives the price.",
)

# %%
choice = "b"  # SOLUTION
harm.check(choice)

# %% [markdown] tags=["hint"]
# Which object satisfies $o \approx k\,u$?

# %% [markdown] tags=["solution"]
# Pixel by pixel, that coat *is* a shadow. No weight can separate the two. It would take another
# clue, such as whether the wall's texture shows through.

# %% [markdown]
# `mslab.compare` runs whole methods on whole sequences. It adds lesson 7's control by itself: the
# first method again, at the $\beta$ that suits these sequences best. We use tiny generated scenes
# to keep the wait short. For real video, pass `on=mslab.find_sequences("my-data")`.


# %%
def tiny(name, seed=0):
    return mslab.open_video(mslab.make_scene(name, seed, length=140, size=(48, 64)), step=5)


scenes = {name: tiny(name) for name in ("shadow", "ripples", "camouflage")}
mine = base.with_term(shadows())
table = mslab.compare({"MODSM": base, "mine": mine}, on=scenes, progress=False)
table

# %%
table.disagreement(sequence="camouflage")

# %% [markdown]
# Read $F_1$ scene by scene. The term gains about 0.15 on `shadow`, and the control, with one
# $\beta$ for all three scenes, gains little there. But the term also loses some on `ripples`, it
# ruins `camouflage`, and its mean is *worse* than MODSM's. Had we tested it only on the scene that
# inspired it, we would have announced a success.
#
# Tuning has the same trap. `sweep` tries every setting on some sequences, and scores the winner on
# others that it never saw:

# %%
unseen = {"other shadow": tiny("shadow", seed=1), "camouflage": scenes["camouflage"]}
weights = {"shadows": [0.5, 1]}
tuned = mslab.sweep(
    {"mine": mine.with_weight("shadows", 0)},
    weights,
    scenes["shadow"],
    score_on=unseen,
    progress=False,
)
tuned.held_out.by_sequence("f1").round(2)

# %% [markdown]
# The first row has weight 0, and so is MODSM. The gain carries over to another street with
# shadows, and not to another *kind* of scene. Held-out data tests only what it varies.
#
# ## A penalty: foreground needs company
#
# Total variation charges for every outline, the true ones too. Could we charge only for specks?
# Write $f = 1 - b$, and let $Mf$ be the mean of $f$ over each $3 \times 3$ window. A foreground
# pixel is *lonely* if less than half of its window is foreground, so we charge
#
# $$ \sum_i \max\big(f_i - 2 (Mf)_i,\ 0\big). $$
#
# A lone pixel pays $1 - \tfrac29$. One on a straight edge has $Mf = \tfrac69$ and pays nothing, and
# nor does a background pixel. To bring this into the form $h(Kb)$, put in $f = 1 - b$ and use
# $M\mathbf 1 = \mathbf 1$:
#
# $$ f - 2Mf = (2M - I)\,b - \mathbf 1, \qquad\text{so}\qquad
# K = 2M - I, \quad h(c) = \sum_i \max(c_i - 1,\ 0). $$
#
# The constant has to go into $h$, because $K$ must be linear. And $h$ is convex, as a sum of maxima
# of affine functions.
#
# What does the ADMM of lesson 4 need? It makes a copy $c = Kw$, and meets the term in two steps:
#
# $$ c \leftarrow \operatorname{prox}_{(\lambda/\mu) h}(Kw - y/\mu), \qquad
# (I + K^TK)\, w = K^T(c + y/\mu) + b - x/\mu . $$
#
# These are (12) and (15) with $K$ for $D$, and $\lambda$ now our term's weight. So we owe it a prox
# and the adjoint $K^T$.
#
# ### Exercise 10.3: the prox
#
# On paper, minimise $\text{step} \cdot \max(c - 1, 0) + \tfrac12 (c - z)^2$ over one number $c$, by
# cases as in lesson 2. Then implement it for an array `z`.

# %% tags=["hide"]
# The check for exercise 10.3 (it holds the answer)
hinge = Exercise(
    "10.3",
    lambda z, step: z - np.clip(z - 1, 0, step),
    inputs=lambda rng: (rng.uniform(-1, 3, (5, 6)), rng.uniform(0.3, 0.8)),
    mistakes={
        "a z just above 1 stops at the corner. It does not jump past it.": (
            lambda z, step: np.where(z > 1, z - step, z)
        ),
        "below 1 the penalty is flat, so z stays where it is.": (
            lambda z, step: z - np.clip(z - 1, -step, step)
        ),
        "that is the projection onto c <= 1. A finite penalty pulls by at most step.": (
            lambda z, step: np.minimum(z, 1)
        ),
        "the corner is at 1, not at 0.": lambda z, step: z - np.clip(z, 0, step),
    },
)


# %%
def hinge_prox(z, step):
    # BEGIN SOLUTION
    return z - np.clip(z - 1, 0, step)
    # END SOLUTION


hinge.check(hinge_prox)

# %% [markdown] tags=["hint"]
# Suppose that the minimiser is below 1, above 1, or at 1. In the first two cases set a derivative
# to zero, and ask for which $z$ the supposition holds.

# %% [markdown] tags=["solution"]
# Below 1 the derivative is $c - z$, so $c = z$, which needs $z < 1$. Above 1 it is
# $\text{step} + c - z$, so $c = z - \text{step}$, which needs $z > 1 + \text{step}$. For every $z$
# in between only the corner $c = 1$ is left.

# %% [markdown]
# Now the adjoint. Pixel $j$ is in $i$'s window exactly when $i$ is in $j$'s, so $M$ is symmetric,
# and $K$ is its own adjoint. OpenCV has a fast mean filter. What could go wrong?

# %%
prox = hinge_prox if hinge.verdict else hinge.answer


def company(mean, weight=10):
    def K(b):
        return 2 * mean(b) - b

    return mslab.Penalty(
        value=lambda c, frame: np.maximum(c - 1, 0).sum(),
        prox=lambda z, step, frame: prox(z, step),
        operator=mslab.Operator(forward=K, adjoint=K),
        weight=weight,
        name="company",
    )


try:
    mslab.check_term(company(lambda b: cv2.blur(b, (3, 3))))
except mslab.InputError as error:
    print(str(error).replace(": ", ":\n").replace("; ", ";\n"))

# %% [markdown]
# Our argument forgot the border. OpenCV pads a row $b_1, b_2, \dots$ with $b_2$ on the left, so the
# first window counts $b_2$ twice while the second counts $b_1$ once, and $M$ is not symmetric. The
# solver would have run, and quietly solved another problem. `check_term` caught it by testing the
# definition, $\langle Kb, c\rangle = \langle b, K^Tc\rangle$, on random inputs. Padding with $b_1$
# changes only $M$'s diagonal along each axis, and keeps the symmetry.


# %%
def window_mean(b):
    return cv2.blur(b, (3, 3), borderType=cv2.BORDER_REPLICATE)


mslab.check_term(company(window_mean))

# %% [markdown]
# Our minimum cut cannot solve this term, so we need the ADMM, at a fixed $\mu$ so that it
# converges. First a test whose answer we know: a block with a thin arm, a hairline, and some
# specks. The total cost $g$ is $\beta$ on these shapes and $-\beta$ elsewhere.
#
# **Predict before you drag:** which shapes does each penalty remove first?

# %% tags=["hide"]
# Widget: the two penalties on a test card
card = np.zeros((30, 40), bool)
card[6:24, 5:15] = card[13:16, 15:27] = card[4:26, 34] = True
card[[4, 7, 22, 25, 26], [20, 27, 21, 28, 18]] = True
blank = next(mslab.Detector(mslab.BAL).run(np.zeros((2, 30, 40)))).frame


def on_the_card(weight):
    panels = [image(card, "where g > 0")]
    for term in (mslab.TotalVariation(weight), company(window_mean, weight)):
        method = mslab.BAL.replace(loss=lambda frame: 2 * frame.beta * card).with_term(term)
        b = mslab.ADMM(mu=2 * blank.beta, a=1, iterations=60)(method.problem(blank)).b
        panels.append(heatmap(1 - b, f"1 − b under {term.name}", (0, 1)))
    return panels


course.explore(
    on_the_card, weight=course.slider("weight", [0.1, 0.3, 0.7, 1, 2, 4, 8], 2), solves=True
)

# %% [markdown]
# Total variation removes the specks, the hairline, the arm and at last the whole block. Ours
# removes the specks and spares the block and its arm, as designed. But the hairline survives, and
# has grown a haze!
#
# The optimiser has found a loophole. We reasoned about labels of 0 and 1, but $b$ is continuous.
# If the pixels on both sides of the line take $f = \tfrac14$, then $Mf = (3 + 6/4)/9 = \tfrac12$
# and the line is no longer lonely. That costs $\tfrac12\beta$ for each pixel of line, which gains
# $\beta$, however large our weight is. Total variation has no such loophole: with it, (4) always
# has a binary minimiser. So much for the test card; now a video, with one solver for all.

# %%
neither = base.without("connectivity").replace(solver=mslab.ADMM(mu=None, a=1))
rivals = {
    "neither": neither,
    "connectivity": neither.with_term(mslab.TotalVariation(5)),
    "company": neither.with_term(company(window_mean)),
}
table = mslab.compare(rivals, on=scenes["ripples"], curves=False, progress=False)
table

# %% [markdown]
# Our penalty does next to nothing, where total variation gains about 0.1. Ripples are streaks, and
# the test card has shown what happens to streaks. The code is right and the idea is not, and it
# took minutes to learn which. Most ideas end this way.
#
# ## Joining the two papers
#
# MODSM takes any map $s$, and RBD's knows nothing of motion. The second paper makes a map of
# *salient motion*. Neither paper tries one inside the other, and for us it is one line. We take
# three sources: the second paper's method `SC`; the package's own motion map, which adds further
# cues; and the mean of that and RBD. A source with a `memory` argument sees the frames in order.


# %%
def paper_motion(image, memory):
    return motion_saliency(image, memory, SC)


sources = {"RBD": mslab.rbd, "SC": paper_motion, "motion": motion_saliency}
sources["combined"] = combined_saliency

# Table III would give each source its own alpha. Hold it at the cap, so that only the map differs.
dull = mslab.PixelCost(lambda frame: frame.saliency - 1, weight=6.5, name="dull")
capped = base.without("saliency").with_term(dull)
joined = {name: capped.replace(saliency=source) for name, source in sources.items()}

# %% [markdown]
# ### Exercise 10.4: predict before you drag
#
# In lesson 7, a van drove off and left a ghost. The ghost does not move, so a motion map soon
# gives it $s = 0$. Suppose that $\beta = 10^{-4}$ and $\alpha = 6.5\beta$, and that the van
# differed from the wall by 0.3 in each of the three channels. Ignoring $\lambda$, by what factor
# does the ghost's cost $e$ exceed its threshold? (Below 1, the ghost is cured.)

# %% tags=["hide"]
# The check for exercise 10.4 (it holds the answer)
ghost = Exercise(
    "10.4",
    180,
    mistakes={
        "that is the threshold at s = 1. At s = 0 it is β + α.": 1350,
        "the cost sums over the three channels.": 60,
        "the cost is half of the squared error.": 360,
        "the threshold is β + α, not α alone.": 1350 / 6.5,
    },
    why="No map can cure it. That would take a larger α, or another kind of term.",
    tolerance=0.01,
)

# %%
excess = (3 * 0.3**2 / 2) / (7.5 * 1e-4)  # SOLUTION
ghost.check(excess)

# %% [markdown] tags=["hint"]
# A pixel on its own is foreground when $e > \beta + \alpha(1 - s)$.

# %% [markdown] tags=["solution"]
# $e = 0.135$, against a threshold of $7.5\beta = 0.00075$.

# %% tags=["hide"]
# Widget: four sources of s
van = course.load(mslab.make_scene("leave", length=280, size=(48, 64)), start=70, stride=6)
footage = {"the van that leaves": van, "the clip in SOURCE": clip}
runs = {
    (where, name): [(r.saliency, r.mask) for r in mslab.Detector(method).run(video.frames)]
    for where, video in footage.items()
    for name, method in joined.items()
}


def four_sources(percent, where):
    video = footage[where]
    t = percent * (len(video) - 1) // 100
    shown = {name: runs[where, name][t] for name in joined}
    return [
        [heatmap(s, f"s from {name}", (0, 1)) for name, (s, _) in shown.items()],
        [video.alarms(m, t, video.scored("mask", {t: m})) for _, m in shown.values()],
    ]


course.explore(
    four_sources,
    percent=course.slider("% of the way", range(0, 101, 5), 40),
    where=course.choice("footage", footage),
)

# %% [markdown]
# Drag to the end. RBD settles on the windows, `SC` magnifies the sensor's noise, and the motion map
# rightly goes dark. The maps could not differ more, and the ghost is the same under all of them.
# Neighbours aside, a map decides only those pixels whose cost lies between $\beta$ and
# $\beta + \alpha$. Restless backgrounds have more of them, so let us score one, with lesson 7's
# flat map as the control.

# %%
flat = capped.replace(saliency=lambda im: np.full(im.shape[:2], mslab.rbd(im).mean()))
table = mslab.compare(joined | {"flat map": flat}, on=tiny("foliage"), curves=False, progress=False)
table.summary[["precision", "recall", "f1"]].round(2)

# %% [markdown]
# On this scene no source beats the flat map. The scores follow the precision, since every source
# finds nearly all of the people, and what pays is a high threshold on the leaves. A map that is
# dark everywhere gives that, while leaves that wave are motion too. One tiny scene at every fifth
# frame is hard on a motion map, though. `benchmarks/paper.py`, in mslab's repository, tries the
# last two sources on real video, and `docs/results.md` has the outcome.
#
# ## Where the framework ends
#
# - **A penalty must be convex.** "There are at most two objects" is not. Compute what you can from
#   the frame or from `previous_b` beforehand, and pass it in as a cost.
# - **A cost that reads `previous_b` feeds back.** It can hold on to its own mistakes, so judge it
#   on whole sequences, never on one frame.
# - **Some faults are not in (4) at all.** The ghost and the light switch come from the way that
#   $U$ is learnt. A method's steps can be replaced just as its terms can, and lesson 11 does so.
#
# ## Recap
#
# - A remark about one pixel becomes a cost. One about several labels becomes a convex penalty,
#   with an operator, its adjoint and a prox.
# - Check the parts against their definitions, and the whole on a case whose answer you know.
# - Compare under one solver that converges, against a retuned control, on each sequence, and on
#   videos where the idea should fail.
# - A better input helps only as far as the objective listens to it.
#
# **Now yours.** Shadows keep the background's texture: can that save the camouflaged coat? People
# are upright and ripples lie flat: should the two halves of $Db$ cost the same? `mslab.examples`
# holds more worked terms to start from, such as this one:

# %%
mslab.explain(examples.colour_edges)

# %% [markdown]
# Next: [11. Beyond the papers](11_beyond_the_papers.ipynb).
