# %% [markdown]
# # 3. The objective
#
# MODSM puts a price on every possible mask and returns the cheapest. We build that price one term
# at a time, switch each term on and off, and then find that the cheapest of all $2^N$ masks can be
# computed *exactly*, by pushing water through a network of pipes.
#
# You need lesson 1 and about 90 minutes. The first half ends at the widget with all four terms.

# %%
SOURCE = "ripples"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import itertools

import numpy as np

import mslab
from mslab import course
from mslab.course import Exercise, Plot, heatmap, image
from mslab.modsm.admm import ADMM
from mslab.modsm.cut import minimum_cut
from mslab.modsm.objective import Problem
from mslab.modsm.operators import differences

clip = course.load(SOURCE, length=150, pixels=90 * 120)
clip

# %% [markdown]
# ## Where we are going
#
# The method has three unknowns: the mask, a basis $U$ of background pictures, and the weights $v$
# that mix them into this frame's background $Uv$. It improves them in turn. Lesson 5 is about $U$
# and $v$; here we borrow them from a run of the detector and ask only for the mask. All that we
# need of them is how badly the background explains each of the $N$ pixels of the frame $o$:
#
# $$ e_i = \tfrac12 (U_i v - o_i)^2, $$
#
# where $U_i$ is row $i$ of $U$. In colour, the square is summed over red, green and blue.

# %%
results = list(mslab.Detector(mslab.MODSM).run(clip.frames))
errors = [(result.frame.residual**2).sum(axis=0) / 2 for result in results]
model = results[0].frame.model
beta0, alpha0, lam0 = model.beta, model.alpha, 5 * model.beta  # the paper's rules: see lesson 7
print(f"β₀ = {beta0:.2g},  α = {alpha0 / beta0:.1f} β₀,  λ = 5 β₀")

# %% tags=["hide"]
# Figure: from the error to the mask
focus = clip.focus


def judged(mask, t, title, scene=clip):
    return scene.alarms(mask, t, scene.scored(title, {t: mask}))


course.show(
    image(clip.frames[focus], "the frame o"),
    image(results[focus].background, "the background Uv"),
    heatmap(errors[focus] / beta0, "the error e, in units of β₀", (0, 20)),
    judged(results[focus].mask, focus, "MODSM"),
)

# %% [markdown]
# ## The obvious method: a threshold
#
# Call a pixel foreground if its error exceeds some number $\beta$. **Predict before you drag:** as
# $\beta$ rises, will the last false alarm go before the first hole opens in a person?


# %% tags=["hide"]
# Widget: thresholding the error
def thresholded(ratio):
    e, truth = errors[focus] / beta0, clip.truth[focus]
    plot = Plot("errors of single pixels", "e / β₀", "pixels", (0.01, 1000), (0.8, 1e4), log="xy")
    bins = np.geomspace(0.01, 1000, 31)
    groups = {"all": e} if truth is None else {"still": e[truth == 0], "moving": e[truth == 1]}
    for name, values in groups.items():
        plot.line(np.sqrt(bins[1:] * bins[:-1]), np.histogram(values, bins)[0] + 0.1, name)
    return [plot.vline(ratio, "β"), judged(e > ratio, focus, "e > β")]


course.explore(thresholded, ratio=course.slider("β / β₀", 2 ** np.arange(-2, 6.1, 0.5), 2))

# %% [markdown]
# On the generated scene the two histograms overlap, so every $\beta$ makes mistakes. Yet *you* can
# tell which orange pixels are water, because you use evidence that the threshold throws away:
# they lie in thin streaks, in a dull part of the picture. To let a program weigh such evidence
# against the error, we need a common currency.
#
# ## A price for every mask
#
# Give pixel $i$ a **background score** $b_i$: 1 for background and 0 for foreground. Mind the
# direction, for objects are *dark* in pictures of $b$. The paper allows any value in $[0, 1]$, and
# rounds at a level $t$ to get the mask $f$.

# %%
mslab.explain("MODSM", 2, 3)

# %% [markdown]
# ### Reconstruction and sparsity: two bills
#
# A pixel that claims to be background must pay for its error, $b_i e_i$. If that were all, every
# pixel would plead foreground and pay nothing. So foreground has a flat fee, $\beta (1 - b_i)$.
# The pixel's total is
#
# $$ b_i e_i + \beta (1 - b_i) = \beta + (e_i - \beta)\, b_i , $$
#
# a straight line in $b_i$, whose lowest point on $[0, 1]$ is at one end: $b_i = 0$ if the slope
# $e_i - \beta$ is positive, and $b_i = 1$ if it is negative. That is our threshold again, now as
# the answer to a minimisation. Two things follow.
#
# - The pixel ends up paying $\min(e_i, \beta)$. However strange it looks, its bill is capped, so
#   this loss forgives outliers even more than the absolute value of lessons 1 and 2.
# - The bounds on $b_i$ are essential, since a sloping line has no lowest point. The paper states
#   them beside (3) and then leaves them out of its solver. Lesson 4 puts them back.
#
# ### Saliency: a threshold for each pixel
#
# A *saliency map* $s_i \in [0, 1]$ says how much pixel $i$ stands out in this one picture, with no
# regard to motion (lesson 6 computes it). The paper's new idea is to give dull pixels a rebate for
# being background, $-\alpha\, b_i (1 - s_i)$. This is linear in $b_i$ too, so it only changes the
# slope, to
#
# $$ g_i = e_i - \beta - \alpha (1 - s_i) . $$
#
# We will meet $g$ constantly. It is **the evidence that pixel $i$ is foreground**: left to itself,
# the pixel is foreground exactly when $g_i > 0$.
#
# ### Exercise 3.1: how different must a pixel be?
#
# On paper. A grey video has $\beta = 0.002$ and $\alpha = 6\beta$. How large must $|U_i v - o_i|$
# be before a pixel with $s_i = 0.75$ prefers to be foreground? Three digits are enough.

# %% tags=["hide"]
# The check for exercise 3.1 (it holds the answer)
lone_pixel = Exercise(
    "3.1",
    0.1,
    mistakes={
        "that is the threshold on e. The question asks for the difference in brightness.": 0.005,
        "e is half the square. You have lost the factor 2.": 0.005**0.5,
        "the rebate goes with 1 - s, not with s.": 0.022**0.5,
        "that is the threshold without the saliency term.": 0.004**0.5,
    },
    why="A fully salient pixel needs 0.063, and a completely dull one 0.167.",
    tolerance=0.01,
)

# %%
needed = np.sqrt(2 * (0.002 + 0.012 * 0.25))  # SOLUTION
lone_pixel.check(needed)

# %% [markdown] tags=["hint"]
# Set $g_i = 0$ and solve for $e_i$. Then undo the definition of $e_i$.

# %% [markdown] tags=["solution"]
# $g_i > 0$ means $|U_i v - o_i| > \sqrt{2\beta + 2\alpha(1 - s_i)} = \sqrt{0.004 + 0.006} = 0.1$.
# So far the method is still a threshold, but one that varies across the picture.

# %% [markdown]
# ### Connectivity: a price on outlines
#
# Now let neighbours talk. $D_h b$ holds each pixel's right neighbour minus the pixel, $D_v b$ the
# same downwards, and $D$ is $D_h$ stacked on $D_v$. Then
#
# $$ \|Db\|_1 = \sum_{i \sim j} |b_i - b_j|, $$
#
# where $i \sim j$ runs once over each pair of pixels that share a side. This is the **total
# variation** of $b$. For a binary $b$ it counts the pairs that disagree, so it is the length of
# the mask's outline. Here are nine foreground pixels, arranged in two ways:

# %%
block, specks = np.ones((2, 7, 7))
block[2:5, 2:5] = 0
specks[1::2, 1::2] = 0
print("outline of a 3 x 3 block:", np.abs(differences(block)).sum())
print("outline of nine specks:  ", np.abs(differences(specks)).sum())

# %% [markdown]
# PCP could not tell these two apart. Why absolute values and not squares? Let $b$ climb from 0 to
# 1 in $k$ equal steps. The squares add up to $k \cdot (1/k)^2 = 1/k$, so they would reward smearing
# every edge as widely as possible. The absolute values add up to 1 for every $k$: they charge for
# having an edge, but not for its being sharp.
#
# We charge $\lambda$ for each unit of outline. (This $\lambda$ is no relation of PCP's.)
#
# ### Exercise 3.2: predict before you drag
#
# Inside a $k \times k$ square every pixel has evidence $g = +1$. Everywhere else $g = -1$, and the
# square is far from the border. With $\lambda = 1.6$, what is the smallest whole $k$ for which
# reporting the square is cheaper than reporting nothing?

# %% tags=["hide"]
# The check for exercise 3.2 (it holds the answer)
smallest = Exercise(
    "3.2",
    7,
    mistakes={
        "a square has four sides. D looks right and down, but it looks from every pixel.": 4,
        "compare the two prices at k = 6: the outline still costs more than the area earns.": 6,
        "each pair of neighbours is counted once, not twice.": 13,
        "the outline grows with k too.": 3,
    },
    why="Check it in the widget below.",
)

# %%
side = 7  # SOLUTION
smallest.check(side)

# %% [markdown] tags=["hint"]
# Turning $b_i$ from 1 to 0 saves $g_i$. Set the savings of the area against the new outline.

# %% [markdown] tags=["solution"]
# Reporting the square saves $g k^2$ and costs $4\lambda k$, so it pays if $k > 4\lambda/g = 6.4$.
# Area beats outline in the end, so $\lambda$ sets a *smallest size*, and the stronger the evidence
# the smaller that size is. A long bar of width $k$ has only two sides that matter, and survives if
# $k > 2\lambda/g$.

# %% tags=["hide"]
# Widget: what the price of outline removes
shapes = -np.ones((44, 76))
for k, left in zip(range(1, 9), [3, 9, 16, 24, 33, 43, 54, 66], strict=True):
    shapes[11 - k : 11, left : left + k] = 1
shapes[18:40, 5:27] = shapes[27:29, 27:45] = shapes[18:40, 50:72] = 1  # one body has a thin arm
shapes[23:26, 55:58] = shapes[29:35, 61:67] = -1  # the other has two holes
static = np.random.default_rng(0).normal(size=shapes.shape)


def outlines(lam, noise):
    g = shapes + noise * static
    return [
        heatmap(g, "the evidence g: squares of side 1 to 8, an arm, two holes", (-3, 3)),
        course.alarms(minimum_cut(g, lam) < 0.5, 1 * (shapes > 0), "the cheapest mask"),
    ]


course.explore(
    outlines,
    lam=course.slider("λ", np.arange(31) / 10, 0.7),
    noise=course.slider("noise in g", np.arange(9) / 4, 0),
    solves=True,
)

# %% [markdown]
# The squares vanish whole, smallest first, and those that stay keep their sharp corners. Holes are
# filled by the same rule. Now set the noise to 1, and compare $\lambda = 0$ with $\lambda = 0.6$.
# That gain is what the term is for; the arm, which goes at $\lambda \approx 1$, is what it costs.
#
# ## All four terms
#
# Adding up gives equation (4), the heart of the paper:
#
# $$ L(b) = \sum_i \Big[ \underbrace{b_i e_i}_{\text{reconstruction}}
# + \underbrace{\beta (1 - b_i)}_{\text{sparsity}}
# \underbrace{-\ \alpha\, b_i (1 - s_i)}_{\text{saliency}} \Big]
# + \underbrace{\lambda \|Db\|_1}_{\text{connectivity}} . \tag{4} $$
#
# Collect what multiplies $b_i$, and it is much simpler than it looks:
#
# $$ L(b) = N\beta + E(b), \qquad E(b) = \langle g, b\rangle + \lambda \|Db\|_1 . $$
#
# Here $\langle g, b\rangle = \sum_i g_i b_i$. The constant changes no decision. A solver never
# sees the frame, the background or the saliency, only the one picture $g$ and the one number
# $\lambda$.
#
# ### Exercise 3.3: the objective
#
# Implement $L(b)$, constant included. `b`, `e` and `s` are (H, W) arrays, and `b` need not be
# binary. Use `np.diff` rather than the package's `differences`.


# %% tags=["hide"]
# The check for exercise 3.3 (it holds the answer)
def priced(b, e, s, alpha, beta, lam, edges=lambda Db: np.abs(Db)):
    g = e - beta - alpha * (1 - s)
    return b.size * beta + np.vdot(g, b) + lam * edges(differences(b)).sum()


pricing = Exercise(
    "3.3",
    priced,
    inputs=lambda rng: (*rng.random((3, 5, 6)), *rng.uniform(0.2, 1, 3)),
    mistakes={
        "you count only horizontal neighbours. np.diff takes an axis.": (
            lambda *given: priced(*given, edges=lambda Db: abs(Db[0]))
        ),
        "without absolute values, steps up and steps down cancel.": (
            lambda *given: priced(*given, edges=lambda Db: Db)
        ),
        "the 1-norm adds absolute values, not squares.": (
            lambda *given: priced(*given, edges=np.square)
        ),
        "the rebate goes with 1 - s, not with s.": lambda b, e, s, *w: priced(b, e, 1 - s, *w),
        "the saliency term is a rebate, so it has a minus sign.": (
            lambda b, e, s, alpha, *w: priced(b, e, s, -alpha, *w)
        ),
        "that is E(b). Add the constant N beta.": (
            lambda b, e, s, alpha, beta, lam: priced(b, e, s, alpha, beta, lam) - b.size * beta
        ),
    },
)


# %%
def objective(b, e, s, alpha, beta, lam):
    # BEGIN SOLUTION
    pixels = b * e + beta * (1 - b) - alpha * b * (1 - s)
    outline = np.abs(np.diff(b, axis=0)).sum() + np.abs(np.diff(b, axis=1)).sum()
    return pixels.sum() + lam * outline
    # END SOLUTION


pricing.check(objective)

# %% [markdown] tags=["hint"]
# `np.diff(b, axis=0)` and `np.diff(b, axis=1)` have different shapes, so sum each on its own.

# %% [markdown] tags=["solution"]
# The first three terms are one array, with an entry for each pixel. Only the last needs to know
# that the pixels form a picture.

# %% [markdown]
# ### Switch them on and off
#
# The top row shows what each term charges at each pixel, in units of $\beta_0$. In the first three
# maps, red pushes a pixel towards foreground and blue towards background; their sum is $g$, below.
# The fourth shows where the answer pays for outline. **Predict, then try:**
#
# 1. What is the mask without the reconstruction term? With *only* that term and connectivity?
# 2. Switch off saliency. Can connectivity alone remove the false alarms? Can a larger $\beta$?
# 3. What does $t$ change with the exact solver, and what with the paper's?

# %% tags=["hide"]
# Widget: the four terms
SOLVERS = {"exact": minimum_cut, "the paper's": lambda g, lam: ADMM()(Problem.of(g, lam)).b}


def terms(saliency, connectivity, reconstruction, sparsity, alpha, beta, lam, t, k, solver):
    costs = {
        "reconstruction: e": reconstruction * errors[k] / beta0,
        "sparsity: −β": -sparsity * beta * np.ones(clip.size),
        "saliency: −α(1 − s)": -saliency * alpha * (1 - results[k].saliency),
    }
    g = sum(costs.values())
    b = SOLVERS[solver](beta0 * g, beta0 * connectivity * lam)
    outline = connectivity * lam * np.abs(differences(b)).sum(axis=0)
    top = [heatmap(cost, name, (-10, 10)) for name, cost in costs.items()]
    top.append(heatmap(outline, "connectivity: λ|Db|", (-10, 10)))
    bottom = [image(clip.frames[k], f"frame {k}"), heatmap(g, "the evidence g", (-10, 10))]
    return [top, [*bottom, heatmap(b, "the answer b", (0, 1)), judged(b < t, k, "b < t")]]


course.explore(
    terms,
    saliency=course.toggle("saliency"),
    connectivity=course.toggle("connectivity"),
    reconstruction=course.toggle("reconstruction"),
    sparsity=course.toggle("sparsity"),
    alpha=course.slider("α / β₀", np.arange(41) / 2, alpha0 / beta0),
    beta=course.slider("β / β₀", 2 ** np.arange(-2, 5.1, 0.5), 1),
    lam=course.slider("λ / β₀", [0.5, 1, 2, 3, 5, 7, 10, 15, 20, 30], 5),
    t=course.slider("level t", np.arange(1, 20) / 20, 0.5),
    k=clip.slider(),
    solver=course.choice("solver", SOLVERS),
    solves=True,
)

# %% [markdown]
# Reconstruction is the only term that ever argues for foreground. Without it the mask is empty,
# and with nothing to oppose it the mask is everything. On the generated scene, connectivity alone
# removes the specks but joins the larger ripples up, and even fills the gap between the people.
# The evidence is lopsided: $e_i - \beta$ can be huge, but never falls below $-\beta$, so it is
# cheap to swallow background for the sake of a shorter outline.
#
# The saliency term clears most of the water. But so does a larger $\beta$, so we should ask how
# much of the gain is due to the map, and how much to a higher threshold. The fair test is a
# **control**: the same term with $s$ replaced by its mean.

# %%
sample = clip.labelled[len(clip.labelled) // 2 :: 6]  # some frames of the second half


def score(alpha, lam, see=lambda s: s):
    g = {k: errors[k] - beta0 - alpha * (1 - see(results[k].saliency)) for k in sample}
    return clip.counts({k: minimum_cut(g[k], lam) < 0.5 for k in sample}).f1


if sample:
    scores = {
        "reconstruction and sparsity": score(0, 0),
        "+ connectivity": score(0, lam0),
        "+ saliency": score(alpha0, 0),
        "+ both": score(alpha0, lam0),
        "+ both, with a flat map": score(alpha0, lam0, np.mean),
    }
    print("\n".join(f"{name:28} F1 = {f1:.2f}" for name, f1 in scores.items()))

# %% [markdown]
# On the generated scene, a map that knows nothing does no worse than the real one! Lessons 6 and 7
# return to this. As for question 3: the exact $b$ is only ever 0 or 1, so $t$ does nothing. We
# allowed every value in between, so why are none used?
#
# ## Why the best $b$ is binary
#
# Slice any $b$ at a level $t$, and call the binary result $b^t$: it is 1 where $b_i \ge t$. As $t$
# runs from 0 to 1, $b_i^t$ is 1 for a stretch of length $b_i$. And two neighbours disagree exactly
# while $t$ lies between their values. So
#
# $$ b_i = \int_0^1 b_i^t \,dt, \qquad |b_i - b_j| = \int_0^1 |b_i^t - b_j^t| \,dt . $$
#
# Multiply the first by $g_i$ and the second by $\lambda$, and sum over pixels and pairs:
#
# $$ E(b) = \int_0^1 E(b^t)\,dt . $$
#
# **The price of a soft $b$ is the average price of its slices.** (This is the *coarea formula*.)
# Some slice is no dearer than the average, so no soft $b$ can beat the best binary one. And if $b$
# is itself a minimiser, no slice can be cheaper than the average, so almost every slice is a
# minimiser too. Soft values can survive only where several masks tie.
#
# Let us test the formula on a really soft $b$: the one from the paper's own solver.

# %%
g_focus = errors[focus] - beta0 - alpha0 * (1 - results[focus].saliency)


def E(b, g=g_focus, lam=lam0):
    return float((g * b).sum() + lam * np.abs(differences(b)).sum())


soft, levels = results[focus].b, (np.arange(200) + 0.5) / 200
slices = np.array([E(1.0 * (soft >= t)) for t in levels])
lowest = E(minimum_cut(g_focus, lam0))
print(f"E(b) = {E(soft):.2f},  mean over its slices = {slices.mean():.2f},  minimum = {lowest:.2f}")


# %% tags=["hide"]
# Widget: the slices of a soft b
def sliced(t):
    plot = Plot("the price of each slice", "level t", "E above the minimum", (0, 1))
    plot.line(levels, slices - lowest, "slices").hline(E(soft) - lowest, "the soft b")
    plot.hline(0, color="black", ls="-", lw=0.8).points(t, E(1.0 * (soft >= t)) - lowest, ms=8)
    return [
        heatmap(soft, "b from the paper's solver", (0, 1)),
        judged(soft < t, focus, "b < t"),
        plot,
    ]


course.explore(sliced, t=course.slider("level t", np.arange(1, 20) / 20, 0.5))

# %% [markdown]
# This settles a claim in the paper. It credits its continuous $b$ for beating ISC, an earlier
# method with a binary one. But relaxing $\{0, 1\}$ to $[0, 1]$ does not change the minimum, so it
# cannot be the reason. If the paper's $b$ is soft and its slices differ in price, then its solver
# has stopped short. Lesson 4 finds out why.
#
# ## The exact answer is a minimum cut
#
# We now know that it is enough to search the $2^N$ binary masks, which is no comfort until we
# redraw the problem. Make a network with a node for each pixel and two more, a **source** that
# stands for foreground and a **sink** that stands for background. Lay pipes:
#
# | Pipe | Capacity | It leads from the source's side to the sink's if |
# |---|---|---|
# | source to pixel $i$, where $g_i > 0$ | $g_i$ | $i$ is called background, against the evidence |
# | pixel $i$ to sink, where $g_i < 0$ | $-g_i$ | $i$ is called foreground, against the evidence |
# | both ways between neighbours | $\lambda$ | they get different labels |
#
# A mask divides the nodes into the source's side ($b_i = 0$) and the sink's ($b_i = 1$). The pipes
# that lead across form a **cut**, and their total capacity is
#
# $$ \sum_{g_i > 0} g_i b_i + \sum_{g_i < 0} (-g_i)(1 - b_i) + \lambda \sum_{i \sim j} |b_i - b_j|
# = E(b) + \sum_{g_i < 0} |g_i| . $$
#
# The last sum does not depend on $b$, so **the cheapest mask is the narrowest cut**.
#
# To find it, pump water from source to sink. All of it has to cross every cut, so no flow can
# exceed any cut. Keep adding flow along any route that has room, where cancelling water that runs
# the other way counts as room, until there is no such route. Now mark the nodes that can still be
# reached from the source. Every pipe out of that set is full and every pipe into it is empty, or
# we could reach further. So this cut *equals* the flow, and no cut can be narrower. That is the
# max-flow min-cut theorem, and taking shortest routes first makes it a fast algorithm.
#
# Here is the network of a picture with six pixels in a row. Thicker pipes have more capacity.

# %% tags=["hide"]
# Widget: the network of six pixels
row = np.array([[-4.0, 4, -1, 3, -5, 2]])


def network(lam):
    b = minimum_cut(row, lam)[0]
    plot = Plot("", "", "", (-0.6, 5.6), (-1.45, 1.45))
    pipes = [((i, 0), (2.5, np.sign(g)), abs(g), b[i] == (g > 0)) for i, g in enumerate(row[0])]
    pipes += [((i, 0), (i + 1, 0), lam, b[i] != b[i + 1]) for i in range(5)]
    for start, end, capacity, severed in pipes:
        look = {"color": course.RED, "ls": ":"} if severed else {"color": course.GREY}
        plot.line(*np.transpose([start, end]), lw=0.5 + capacity, **look)
    for x, y, name, label in [(2.5, 1, "source", 0), (2.5, -1, "sink", 1)] + [
        (i, 0, f"{g:+.0f}", b[i]) for i, g in enumerate(row[0])
    ]:
        plot.points(x, y, color=course.SKY if label else course.ORANGE, ms=36 if y else 26)
        plot.text(x, y, name, ha="center", va="center")
    plot.title = f"the narrowest cut has capacity {sum(p[2] for p in pipes if p[3]):.1f}"
    return [plot, "Each pixel shows its g. Orange is foreground, blue background; dotted is cut."]


course.explore(network, lam=course.slider("λ", np.arange(1, 40, 2) / 10, 0.3))

# %% [markdown]
# As $\lambda$ passes 0.5 the hole at $-1$ is filled, since two pipes of capacity $\lambda$ now cost
# more than its one. Work out the next change before you drag further.
#
# The package builds this network and gives it to SciPy. An argument is good, and a test is better:
# on a $3 \times 4$ picture we can afford to try all 4096 masks.

# %%
tiny = np.random.default_rng(1).normal(size=(3, 4))
every = np.reshape(list(itertools.product([0.0, 1.0], repeat=12)), (-1, 3, 4))
print(f"best of all masks: {min(E(b, tiny, 0.3) for b in every):.6f}")
print(f"the minimum cut:   {E(minimum_cut(tiny, 0.3), tiny, 0.3):.6f}")
mslab.explain(minimum_cut)

# %% [markdown]
# ## Where it breaks
#
# ### Exercise 3.4: predict a failure
#
# The paper says that its saliency term reduces missed alarms as well as false ones. Suppose that a
# coat is so like the wall that part of it is missed at $\alpha = 0$. We are given a *perfect* map,
# 1 on the person and 0 elsewhere, and raise $\alpha$, with $U$, $v$, $\beta$ and $\lambda$ fixed.
# What happens to the number of missed pixels?
#
# - `"a"`: It falls, because the coat is salient.
# - `"b"`: It falls, but only if $\lambda > 0$ lets the neighbours help.
# - `"c"`: It cannot fall.

# %% tags=["hide"]
# The check for exercise 3.4 (it holds the answer)
rescue = Exercise(
    "3.4",
    "c",
    mistakes={
        "put s = 1 into g. What has α changed on the coat?": "a",
        "has any of those neighbours gained evidence for foreground?": "b",
    },
    why="The solution has the proof, and the widget below has a repair.",
)

# %%
choice = "c"  # SOLUTION
rescue.check(choice)

# %% [markdown] tags=["hint"]
# What signs can $-\alpha(1 - s_i)$ take?

# %% [markdown] tags=["solution"]
# Raising $\alpha$ turns $g$ into some $g' \le g$. With $\lambda = 0$ that settles it. In general,
# write the price of a foreground set $F$ as $C(F) = \lambda\,|\partial F| - \sum_F g_i$, where
# $|\partial F|$ is the length of its outline; this is $E$ less a constant. Let $F$ minimise $C$,
# and $F'$ minimise $C'$, the price under $g'$. Checking one pair of neighbours at a time shows
# that $|\partial(F \cup F')| + |\partial(F \cap F')| \le |\partial F| + |\partial F'|$. Therefore
#
# $$ C(F \cup F') + C'(F \cap F') \le C(F) + C'(F') - \sum_{F' \setminus F} (g_i - g'_i) . $$
#
# The last sum is not negative, and $C(F \cup F') \ge C(F)$. So $C'(F \cap F') \le C'(F')$: the part
# of the new mask that lies inside the old one is already optimal. Ties aside, masks only shrink.

# %% [markdown]
# Try it on the scene `camouflage`, where we raise $\beta$ until the coat is missed. The repair is
# to centre the term, as $\alpha\,b_i (s_i - \tfrac12)$, so that it can push both ways. That is the
# same as lowering $\beta$ by $\alpha/2$ while raising $\alpha$.

# %% tags=["hide"]
# Widget: can saliency rescue a camouflaged coat?
coat = course.load("camouflage", stride=3, pixels=90 * 120)
shown = [*coat.frames[:17], coat.frames[coat.focus]]
*_, hidden = mslab.Detector(mslab.MODSM.replace(training=17)).run(shown)
maps = {"perfect": 1.0 * coat.truth[coat.focus], "the paper's": hidden.saliency}


def camouflage(alpha, which):
    s = maps[which]
    g = hidden.problem.costs["reconstruction"] / hidden.frame.beta - 20
    panels = [image(hidden.image, "the frame, with β = 20 β₀"), heatmap(s, "saliency s", (0, 1))]
    for name, zero in [("as printed", 1), ("centred", 0.5)]:
        mask = minimum_cut(g + alpha * (s - zero), 5) < 0.5
        missed = coat.counts({coat.focus: mask}).fn
        panels.append(coat.alarms(mask, coat.focus, f"{name}: {missed} missed"))
    return panels


course.explore(
    camouflage,
    alpha=course.slider("α / β₀", range(0, 41, 2), 20),
    which=course.choice("saliency map", maps),
    solves=True,
)

# %% [markdown]
# With the perfect map, the centred term finds the coat and the printed one never does. With the
# real map both forms lose more of it, for a coat that matches the wall does not stand out either.
#
# Two more limits are built into (4). Connectivity charges the same for an outline wherever it runs,
# even along an obvious edge in the picture, so it trims legs as readily as ripples. And nothing
# links one frame's mask to the next. Each is one more term, and in lesson 10 you will write
# terms of your own. To allow that, the package keeps the terms of (4) apart:

# %%
mslab.explain("MODSM", 4)

# %% [markdown]
# ## Recap
#
# - For a fixed background, (4) is $\langle g, b\rangle + \lambda\|Db\|_1$ plus a constant, on the
#   box $0 \le b \le 1$.
# - Reconstruction, sparsity and saliency together are a threshold that varies across the picture.
#   As printed, saliency can only raise it.
# - Connectivity charges for outline, and so removes whatever is small or thin for its evidence.
# - A soft $b$ costs the average of its slices, so there is a binary minimiser, and a minimum cut
#   finds it exactly.
#
# The paper does not use the cut, and for most penalties other than this one there is none. The
# next lesson builds its solver, and we will have the exact answer to hold it to.
#
# Next: [4. ADMM](04_admm.ipynb).
