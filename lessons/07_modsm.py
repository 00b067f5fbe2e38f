# %% [markdown]
# # 7. The whole of MODSM
#
# We have every part: an objective, a solver for $b$, an update for $U$ and a saliency map. Now we
# let the video choose the weights, run the whole algorithm, and turn referee. Which terms earn
# their place? The paper's ablation gives one answer, and a control that it lacks gives another.
#
# You need lessons 3 to 6 and about 90 minutes.

# %%
SOURCE = "ripples"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import numpy as np

import mslab
from mslab import course
from mslab.bench.published import FIGURES
from mslab.course import Exercise, Plot, heatmap, image
from mslab.modsm import grassmann, parameters
from mslab.modsm.objective import Problem

clip = course.load(SOURCE, stride=3, length=60, pixels=72 * 96)
TRAINING = min(17, len(clip))  # the paper's 50 frames, of which we keep every third
clip

# %% [markdown]
# ## Where we are going
#
# The paper builds its method up in four steps. **BAL**, the baseline, has only the reconstruction
# and sparsity terms. **ACO** *adds connectivity only*, **ASMO** *adds the saliency map only*, and
# MODSM has both. Here they are on the same frame and background, each solved exactly.

# %%
results = list(mslab.Detector(mslab.MODSM.replace(training=TRAINING)).run(clip.frames))
four = [mslab.BAL, mslab.ACO, mslab.ASMO, mslab.MODSM]


# %% tags=["hide"]
# Widget: the four methods
def side_by_side(t):
    masks = {m.name: mslab.exact_cut(m.problem(results[t].frame)).b < 0.5 for m in four}
    return [clip.alarms(mask, t, clip.scored(name, {t: mask})) for name, mask in masks.items()]


course.explore(side_by_side, t=clip.slider(), solves=True)

# %% [markdown]
# On the generated scene it looks like a triumph for saliency. By the end of the lesson you will
# know why this picture does not show that.
#
# ## The obvious way to set the weights fails
#
# Objective (4) has three weights, and we might simply try values of $\beta$ until the masks look
# good. Below we do that for BAL, which calls a pixel foreground when its reconstruction cost
# $e_i = \tfrac12 (U_i v - o_i)^2$ exceeds $\beta$.

# %% tags=["hide"]
# Figure: one beta does not suit all scenes
betas = np.geomspace(2e-5, 0.3, 30)
by_beta = Plot("BAL on two generated scenes", "β", "$F_1$", (2e-5, 0.3), (0, 1), log="x")
quick = mslab.BAL.replace(training=17, solver=mslab.exact_cut, saliency=lambda im: 0 * im[..., 0])
for name, style in [("camouflage", "-"), ("foliage", "--")]:
    scene = course.load(mslab.make_scene(name, length=135, size=(60, 80)), stride=3)
    costs = np.array(
        [r.problem.costs["reconstruction"] for r in mslab.Detector(quick).run(scene.frames)]
    )
    by_beta.line(betas, [scene.counts(costs > beta).f1 for beta in betas], name, ls=style)
course.show([by_beta])

# %% [markdown]
# The peaks lie far apart. A faint coat before a quiet wall needs a low threshold, and the same
# threshold reports every leaf. $\beta$ must follow the noise of the video in hand, and
# we must find it without ground truth. The paper's Table III does so from the training frames.
#
# ## Table III, entry by entry
#
# | Rank | $\beta$ | $\lambda$ | $\alpha$ | First $\mu$ | $\tau$ |
# |---|---|---|---|---|---|
# | 5 | $4.5\,\hat\sigma^2$, in the end | $5\beta$ | at most $6.5\beta$ | 0.1 | $10^{-6}$ |
#
# ### The noise, and $\beta$
#
# Let $\Omega$ be the set of training frames, each of $N$ pixels. We subtract their mean, take $U$
# from their SVD, and see how much it leaves unexplained:

# %%
mslab.explain("MODSM", 30)

# %% [markdown]
# So $\hat\sigma^2$ is simply the mean of $e_i$ over the training pixels. The division by $N$
# matters. As printed, (30) is the error of a *whole frame*, $N$ times as large, and hardly any
# single pixel could ever be foreground.
#
# Where does 4.5 come from? Suppose that a background pixel's residual $r$ is Gaussian with
# variance $\sigma^2$. The classical rule rejects it beyond three standard deviations, and
#
# $$ |r| > 3\sigma \iff \tfrac12 r^2 > \tfrac92\, \sigma^2 . $$
#
# The paper approaches this value gradually. It starts $\beta$ at the variance of the first frame,
# and sets $\beta \leftarrow \max(\beta/2,\ 4.5\hat\sigma^2)$ at each training frame. Fifty halvings
# divide by $10^{15}$, so only the floor is left.
#
# ### Exercise 7.1: is it really three sigma?
#
# On paper, for a grey video. Take $\hat\sigma^2$ exactly as in (30) above, with residuals of
# variance $\sigma^2$, and $\beta = 4.5\hat\sigma^2$. BAL reports a pixel when $|r| > k\sigma$. What
# is $k$?

# %% tags=["hide"]
# The check for exercise 7.1 (it holds the answer)
sigmas = Exercise(
    "7.1",
    4.5**0.5,
    mistakes={
        "that would be so if (30) were the variance. Look at the 2 in its denominator.": 3,
        "that is k squared.": 4.5,
        "the reconstruction cost has a factor 1/2 as well.": 1.5,
    },
    why="Pure noise passes this test at 3.4% of the pixels, against 0.27% at three sigma.",
    tolerance=0.015,
)

# %%
k = np.sqrt(4.5)  # SOLUTION
sigmas.check(k)

# %% [markdown] tags=["hint"]
# First express $\hat\sigma^2$ through $\sigma^2$. Then solve $\tfrac12 r^2 > \beta$ for $|r|$.

# %% [markdown] tags=["solution"]
# $\hat\sigma^2 = \sigma^2/2$, so the test is $\tfrac12 r^2 > 2.25\sigma^2$, or $|r| > 2.12\sigma$.
# In colour, $e_i$ and $\hat\sigma^2$ both sum over three channels. The sum scatters less, and 0.4%
# of pure noise passes.

# %% [markdown]
# Worse, one $\hat\sigma^2$ serves the whole frame. It is an average of restless water and quiet
# pavement, and so is too low for the one and too high for the other. Look at how far the
# background's costs reach beyond $\beta$, and find the multiple that you would choose.

# %% tags=["hide"]
# Widget: the costs, against beta
learnt = results[0].frame.model
edges = np.geomspace(1e-4, 1e3, 43)
relative = np.array([r.problem.costs["reconstruction"] for r in results]) / learnt.beta
if clip.labelled:
    known = np.array([clip.truth[t] for t in clip.labelled])
    groups = {"background": relative[clip.labelled][known == 0]}
    groups["objects"] = relative[clip.labelled][known == 1]
else:
    groups = {"all pixels": relative}
histograms = {name: np.histogram(values, edges)[0] for name, values in groups.items()}


def thresholds(multiple, t):
    plot = Plot("the whole clip", "e / β", "pixels", (1e-3, 1e3), (1, 1e5), log="xy")
    for (name, count), style in zip(histograms.items(), ["-", "--"], strict=False):
        plot.line(np.sqrt(edges[1:] * edges[:-1]), count + 0.5, name, ls=style)
    plot.vline(1, "Table III's β", ls=":").vline(multiple, "threshold", color="black")
    mask = relative[t] > multiple
    return [plot, clip.alarms(mask, t, clip.scored(f"e > {multiple:.3g} β", {t: mask}))]


course.explore(
    thresholds,
    multiple=course.slider("multiple of β", 2 ** np.arange(-3, 6.1, 0.5), 2),
    t=clip.slider(),
)

# %% [markdown]
# On the generated scene, Table III's $\beta$ is over ten times too low for BAL. Keep that in mind.
#
# ### $\lambda$
#
# Take a $k \times k$ square whose pixels each have the cost $e$, in the middle of a perfectly
# explained background. Under ACO, calling it foreground saves $k^2 (e - \beta)$, and pays
# $4k\lambda$ for its outline. With $\lambda = 5\beta$ that is worthwhile when
#
# $$ \frac{e}{\beta} > 1 + \frac{20}{k} . $$
#
# A lone pixel needs $21\beta$, and a $20 \times 20$ patch only $2\beta$. So $\lambda/\beta$ is a
# *length*, in pixels: the same video at twice the resolution is smoothed half as much.
#
# ### $\alpha$
#
# The last weight comes from two statistics of the training frames' saliency maps: their mean
# $s_M$, and the share $s_m$ of their pixels that lie above that mean.
#
# ### Exercise 7.2: the saliency statistics
#
# `S` holds the maps of all training frames, with shape (frames, H, W). Return `s_m, s_M`.


# %% tags=["hide"]
# The check for exercise 7.2 (it holds the answer)
def random_maps(rng):
    return (rng.random((4, 6, 7)) ** rng.uniform(1, 6, (4, 1, 1)),)


statistics = Exercise(
    "7.2",
    lambda S: (parameters.salient_share(S), parameters.mean_saliency(S)),
    inputs=random_maps,
    mistakes={
        "the order is s_m, the share, and then s_M, the mean.": (
            lambda S: (S.mean(), np.mean(S.mean() < S))
        ),
        "there is one mean for all the maps together, not one for each.": (
            lambda S: (np.mean(S.mean(axis=(1, 2), keepdims=True) < S), S.mean())
        ),
        "s_m is a share: divide the count by the number of pixels in all maps.": (
            lambda S: (np.sum(S.mean() < S), S.mean())
        ),
        "s_m counts the pixels above the mean. It does not average their values.": (
            lambda S: (S[S.mean() < S].mean(), S.mean())
        ),
    },
)


# %%
def saliency_statistics(S):
    # BEGIN SOLUTION
    s_M = S.mean()
    return np.mean(s_M < S), s_M
    # END SOLUTION


statistics.check(saliency_statistics)

# %% [markdown] tags=["hint"]
# The mean of a boolean array is the share of it that is true.

# %% [markdown] tags=["solution"]
# These are (31) and (32). The step function (33) is the comparison.

# %%
mslab.explain("MODSM", 31, 32, 33)

# %%
mslab.explain(parameters.alpha_rule)

# %% [markdown]
# There is nothing to derive here: the authors say that they tried many formulas and kept the best.
# Our copy of the formula is not legible, so this reading is a guess. We can still check its units.
# $\alpha$ is added to squared intensities, but the minimum's first argument is proportional to
# $\hat\sigma$, not $\hat\sigma^2$, so this reading presumes intensities in $[0, 1]$. The cap is
# $6.5\beta \approx 29\hat\sigma^2$, which is the smaller of the two when the noise is low enough.
# There $\alpha = 6.5\beta$, and the guess does not matter. On noisier video it does, and $\alpha$
# can fall to about $\beta$.
#
# ## Algorithm 1 in two cells
#
# First the start, with each frame as one long vector of all three colours. The paper mentions
# neither colour nor subtracting the mean, so those two choices are ours.

# %%
N = clip.size[0] * clip.size[1]
O = clip.frames.transpose(0, 3, 1, 2).reshape(len(clip), 3 * N)
O = O - O[:TRAINING].mean(axis=0)
maps = np.array([result.saliency for result in results])  # mslab.rbd of each frame

U0 = np.linalg.svd(O[:TRAINING].T, full_matrices=False)[0][:, :5]
sigma2 = max(parameters.noise_variance(U0, O[:TRAINING].T, N), parameters.ROUNDING_VARIANCE)
beta = 4.5 * sigma2
s_m, s_M = (saliency_statistics if statistics.verdict.runs else statistics.answer)(maps[:TRAINING])
alpha = parameters.alpha_rule(s_m, s_M, sigma2, beta)
print(f"beta = {beta:.2g}, s_m = {s_m:.2f}, s_M = {s_M:.2f}, alpha = {alpha / beta:.1f} beta")

# %% [markdown]
# Then the loop. For each frame it finds $v$, then $b$, then $U$, once each.

# %%
U, ours = U0, []
for o, s in zip(O, maps, strict=True):
    v = U.T @ o  # (25)
    residual = U @ v - o
    e = (residual**2).reshape(3, *clip.size).sum(axis=0) / 2
    b = mslab.ADMM()(Problem.of(e - beta - alpha * (1 - s), lam=5 * beta)).b  # (8)-(18)
    r = np.tile(b.ravel(), 3) * residual  # (23)
    p = r - U @ (U.T @ r)  # (22)
    U = grassmann.geodesic_step(U, v, p, grassmann.step_angle(v, p, 5e-3))  # (24)
    ours.append(b < 0.5)  # (3)

agreement = np.mean(np.array(ours) == [result.mask for result in results])
print(f"{agreement:.2%} of the pixels agree with mslab.MODSM")

# %% [markdown]
# That is the whole method. Notice what it is not: a joint minimiser of (4). The coefficients $v$
# are fitted before $b$ is known, objects and all, and are never revised.
#
# ## The ablation
#
# An **ablation** removes one part at a time to see what each is worth. These are the four methods
# from the top of the lesson:

# %%
mslab.explain("MODSM", 26, 27, 28, 29)

# %% [markdown]
# The paper's Table II reports mean $F_1$ scores of .57 for BAL, .71 for ACO, .65 for ASMO and .77
# for MODSM, and credits the gains to what each term knows. But adding the saliency term changes
# two things at once. It says *where* objects are, and it raises the mean threshold from $\beta$ to
# $\beta + \alpha(1 - \bar s)$, which may be seven times as high. And we have just seen that
# $\beta$ can be too low.
#
# A drug trial separates two such effects with a placebo. Ours is the same term with the same mean,
# but no information about where:


# %%
def flat(frame):
    """The saliency cost of a map that has been replaced by its mean, in units of beta."""
    return np.full(frame.shape, -frame.model.alpha / frame.beta * (1 - frame.saliency.mean()))


control = mslab.ACO.with_term(mslab.PixelCost(flat)).replace(name="flat")

# %% [markdown]
# ### Exercise 7.3: read the result before you see it
#
# Suppose that ACO scores 0.50, MODSM 0.90 and the flat map 0.90. What may we conclude?
#
# - `"a"`: Knowing where the salient regions are is worth 0.40.
# - `"b"`: The term can be dropped, with nothing else changed.
# - `"c"`: ACO would score about 0.90 with a higher threshold.
# - `"d"`: The saliency maps are no better than chance.

# %% tags=["hide"]
# The check for exercise 7.3 (it holds the answer)
placebo = Exercise(
    "7.3",
    "c",
    mistakes={
        "the flat map knows nothing about where, and gains the same 0.40.": "a",
        "MODSM without the term is ACO. What does that score?": "b",
        "a map can be accurate and still add nothing to what the residual says.": "d",
    },
    why="The flat map is ACO with a larger β and the same λ.",
)

# %%
choice = "c"  # SOLUTION
placebo.check(choice)

# %% [markdown] tags=["hint"]
# Write out $g_i$ for a constant $s$. Which other method has a $g_i$ of that form?

# %% [markdown] tags=["solution"]
# With $s_i = \bar s$, $g_i = e_i - \beta'$ for $\beta' = \beta + \alpha(1 - \bar s)$. That is ACO's
# cost, so the whole gain is available without a map.

# %% [markdown]
# Now the experiment, on a few frames that share one background model. We run it with the exact cut
# and with the paper's ADMM. Then we let every method retune, by multiplying $\beta$, $\alpha$ and
# $\lambda$ by a common factor. Dividing $e$ by that factor has the same minimiser.


# %%
def mask_of(method, t, solver=mslab.exact_cut, factor=1):
    problem = method.problem(results[t].frame)
    costs = problem.costs | {"reconstruction": problem.costs["reconstruction"] / factor}
    return solver(Problem(costs, problem.blocks, beta=problem.beta)).b < 0.5


def score(method, **how):
    return clip.counts({t: mask_of(method, t, **how) for t in sample}).f1


occupied = [t for t in clip.labelled if (clip.truth[t] == 1).any()]
sample = occupied[len(occupied) // 6 :: len(occupied) // 6 + 1]
five = {method.name: method for method in [*four, control]}
factors = 2.0 ** np.arange(-2, 6)
retuned = {name: [score(method, factor=f) for f in factors] for name, method in five.items()}
scores = {
    "exact cut": {name: score(method) for name, method in five.items()},
    "the paper's ADMM": {name: score(m, solver=mslab.ADMM()) for name, m in five.items()},
    "exact cut, each at its best factor": {name: max(retuned[name]) for name in five},
}


# %% tags=["hide"]
# Figure: the ablation, three ways
def bars(title, heights):
    plot = Plot(title, "method", "$F_1$", ylim=(0, 1.1)).bars(heights)
    for x, height in enumerate(heights.values()):
        plot.text(x, height + 0.02, f"{height:.2f}", ha="center")
    return plot


course.show([bars(*item) for item in scores.items()] if sample else "No ground truth, no scores.")

# %% [markdown]
# On the generated scene there are three things to see.
#
# 1. **The placebo works.** The flat map scores what MODSM does, to within about 0.01.
# 2. **The solver is part of the method.** The paper's ADMM stops early, and leaves pixels of small
#    $g_i$ at their starting label, background. That is one more way to raise the threshold, and it
#    lifts BAL and ACO far above their own optima. An ablation must keep to one solver, and name it.
# 3. **Retuned, plain BAL comes within about 0.03 of MODSM.** Most of the gap in the first picture
#    of this lesson came from a badly set baseline. (ACO lags because the factor raises its
#    $\lambda$ too. The flat map is ACO with a higher threshold and the old $\lambda$.)
#
# Is there any factor at which the real map beats the flat one?


# %% tags=["hide"]
# Widget: every method at every threshold
def retune(factor, name, t):
    masks = {which: mask_of(five[which], t, factor=factor) for which in (name, "MODSM")}
    pictures = [clip.alarms(m, t, clip.scored(which, {t: m})) for which, m in masks.items()]
    plot = Plot(f"{len(sample)} frames", "factor on β, α and λ", "$F_1$", (0.25, 32), (0, 1), "x")
    for which, style in zip(five, [":", "--", ":", "-", "--"], strict=True):
        plot.line(factors, retuned[which], which, ls=style)
    return [[image(clip.frames[t], f"frame {t}"), *pictures], [plot.vline(factor)] * bool(sample)]


course.explore(
    retune,
    factor=course.slider("factor", 2 ** np.arange(-2, 5.1, 0.5), 8),
    name=course.choice("beside MODSM", ["flat", "BAL", "ACO", "ASMO"]),
    t=clip.slider(),
    solves=True,
)

# %% [markdown]
# There is. Where the threshold is too *high*, the flat map loses the people, while the real one
# keeps a low threshold on them. So on this scene the map hardly raises the best score, but makes
# a badly chosen $\beta$ matter less. That is worth having, and it is a different claim from the
# paper's, which Table II cannot support without a control. One generated scene settles neither:
# `mslab bench` runs the same ablation on real video.
#
# ## Honest evaluation
#
# Every score so far was (34), and even that leaves choices open.

# %%
mslab.explain("MODSM", 34)

# %% [markdown]
# ### Exercise 7.4: one video, two scores
#
# A video has ten labelled frames. In one, a lorry covers 9,000 pixels and the mask is perfect. In
# each of the other nine, a distant walker covers 100 pixels and the mask is empty. Give two
# numbers: the $F_1$ of the counts *pooled* over the video, and the mean of the ten frames' $F_1$.

# %% tags=["hide"]
# The check for exercise 7.4 (it holds the answer)
pooling = Exercise(
    "7.4",
    (20 / 21, 0.1),
    mistakes={
        "the pooled score comes first.": (0.1, 20 / 21),
        "your first number is the pooled recall. The hits count twice in F1.": (10 / 11, 0.1),
        "a frame whose object is missed scores 0. It is not left out.": (20 / 21, 1.0),
    },
    why="The same masks are excellent or useless, by a choice that papers seldom state.",
    tolerance=0.01,
)

# %%
pooled_and_mean = (18000 / 18900, 1 / 10)  # SOLUTION
pooling.check(pooled_and_mean)

# %% [markdown] tags=["hint"]
# Lesson 1 gave $F_1 = 2\,TP / (2\,TP + FP + FN)$.

# %% [markdown] tags=["solution"]
# Pooled, $TP = 9000$, $FP = 0$ and $FN = 900$, which gives 0.95. The frames score one 1 and nine
# 0s. Pooling weighs pixels alike, and so favours large objects. This course pools within a video,
# and then averages over videos.

# %% [markdown]
# A mean over videos hides things too. Here is the paper's own Table II, as differences on each of
# its nine videos.

# %% tags=["hide"]
# Figure: the published gains from the saliency term
table_2 = {name: np.array(row.split(), float) for name, row in FIGURES["i2r"].items()}
videos = ["WS", "Cur", "Fou", "Hal", "SM", "Lob", "Esc", "BS", "Cam"]
course.show(
    [
        Plot(f"published: {new} − {old}", "video", "gain in $F_1$", ylim=(-0.1, 0.35))
        .bars(dict(zip(videos, table_2[new] - table_2[old], strict=True)))
        .hline(np.mean(table_2[new] - table_2[old]), "mean")
        for new, old in [("ASMO", "BAL"), ("MODSM", "ACO")]
    ]
)

# %% [markdown]
# Added to BAL, the term *loses* on four videos of nine. Its large gains are on *Fountain*,
# *Escalator* and *Campus*, whose backgrounds move, and where a higher threshold might be expected
# to help as well. Added to ACO it wins on eight, but *Campus* alone gives nearly half of the total.
#
# Ask these questions of any comparison, your own first.
#
# - **Is there a control?** A new term may only move a threshold.
# - **Was the baseline tuned as hard?** Compare whole curves, or each method at its best.
# - **Was anything chosen on the test videos?** The paper chose $\alpha$'s formula by experiment,
#   and names no separate data for that. Our "best factor" is flattered in the same way.
# - **Is there one setting for all videos?** A user has no ground truth to tune by.
# - **Is each video's score shown?** One video can carry a mean. And the frames of a video are not
#   independent trials: nine videos are nine pieces of evidence, however long they are.
#
# ## Where it breaks
#
# ### Exercise 7.5: predict a failure
#
# A van is parked throughout the training frames, and then drives off. What does MODSM report at
# the empty parking place, long afterwards?
#
# - `"a"`: Nothing, because the U-step has learnt the new background.
# - `"b"`: Nothing, because bare pavement is not salient.
# - `"c"`: A van-shaped ghost.

# %% tags=["hide"]
# The check for exercise 7.5 (it holds the answer)
parked = Exercise(
    "7.5",
    "c",
    mistakes={
        "the U-step learns from r = b (Uv - o). What is b at the parking place?": "a",
        "s = 0 raises the threshold to at most 7.5 β. How large is e there?": "b",
    },
    why='It is the scene "leave" below.',
)

# %%
choice = "c"  # SOLUTION
parked.check(choice)

# %% [markdown] tags=["hint"]
# $\beta$ is set by the sensor's noise. The residual is the difference between a van and a wall.

# %% [markdown] tags=["solution"]
# The cost is hundreds of times $\beta$, far beyond what saliency can veto. So $b = 0$ there, which
# makes $r = 0$ in (23), and the model is never told of its mistake.

# %% tags=["hide"]
# Widget: five failures
hard = {}
for name, step in [
    ("leave", 5), ("light-switch", 4), ("busy-start", 4), ("camouflage", 4), ("shadow", 4),
]:  # fmt: skip
    scene = course.load(mslab.make_scene(name, length=45 * step, size=(48, 64)), stride=step)
    detector = mslab.Detector(mslab.MODSM.replace(training=50 // step))
    hard[name] = scene, list(detector.run(scene.frames))


def failure(name, t):
    scene, run = hard[name]
    ratio = run[t].problem.costs["reconstruction"] / run[t].frame.beta
    return [
        image(scene.frames[t], f"frame {t}"),
        image(run[t].background, "background Uv"),
        heatmap(np.log10(ratio + 1e-9), "$\\log_{10}(e / \\beta)$", (-3, 3)),
        scene.alarms(run[t].mask, t, scene.scored("mask", {t: run[t].mask})),
        f"Table III gave β = {run[t].frame.beta:.2g}.",
    ]


course.explore(failure, name=course.choice("scene", hard), t=course.slider("frame", range(45), 36))

# %% [markdown]
# Each failure is an assumption that did not hold. In the third panel, red is above $\beta$.
#
# - `leave`: *what we call foreground is foreground.* The ghost has $b = 0$, so (23) never learns
#   there.
# - `light-switch`: *the training frames show every lighting.* The same lock closes on the whole
#   frame.
# - `busy-start`: *the training frames are empty.* People enter $U$, which then explains them away,
#   and they inflate $\hat\sigma^2$, so that $\beta$ is some fifty times higher than on the others.
# - `camouflage`: *objects are salient.* The coat costs a few times $\beta$, but it is dull, so its
#   threshold is up to $7.5\beta$. The early stop of the ADMM raises that further.
# - `shadow`: *a large, connected residual is an object.* A shadow is one too.
#
# A saliency map moves the threshold by a factor of 7.5 at most, so even a perfect one would leave
# the ghost and the shadows. Lesson 10 tries a new term against shadows, and lesson 11 goes further.
#
# ## Recap
#
# - Table III ties every weight to one number, the mean training cost $\hat\sigma^2$. As printed,
#   (30) lacks a division by $N$, and its $\tfrac12$ turns three sigma into 2.1.
# - Algorithm 1 is a projection, a solve for $b$ and a geodesic step, once a frame.
# - The saliency term, and the early stop of the ADMM, both raise the threshold. An ablation needs a
#   control, one solver and a retuned baseline.
# - Say how scores were pooled, show each video, and keep tuning apart from testing.
# - MODSM learns only where it already believes that it is right, so its large mistakes last.
#
# Next: [8. Dynamic textures](08_dynamic_textures.ipynb).
