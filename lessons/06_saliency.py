# %% [markdown]
# # 6. Saliency
#
# You can point at the people in a photograph, although nothing in it moves. A *saliency map*
# does the same, and adding one to the objective is the MODSM paper's own contribution. We build
# the map in five stages, from a shortest path to a linear solve. Then we ruin it on purpose, as
# the paper does, and ask what that experiment really shows.
#
# You need lessons 3 and 4, and about 75 minutes.

# %%
SOURCE = "foliage"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import mslab
from mslab import course, saliency
from mslab.course import Exercise, Plot, heatmap, image
from mslab.modsm.objective import Problem

clip = course.load(SOURCE, stride=3, length=60, pixels=90 * 120)
clip

# %% [markdown]
# ## Where we are going
#
# The map $s$ gives each pixel a number from 0 (dull) to 1 (probably an object), and is computed
# from **one frame alone**. The paper borrows it from Zhu, Liang, Wei and Sun (2014), whose method
# is known as **RBD**, for *robust background detection*. It is not trained on anything.


# %% tags=["hide"]
# Widget: a frame and its map
def goal(t):
    s = mslab.rbd(clip.frames[t])
    faded = s[..., None] * clip.frames[t] + (1 - s[..., None])
    return [
        image(clip.frames[t], f"frame {t}"),
        heatmap(s, "its saliency map s", (0, 1)),
        image(faded, "the frame, faded where s is low"),
    ]


course.explore(goal, t=clip.slider())

# %% [markdown]
# Why would a detector of *moving* objects want this? Because its mistakes are different. Waving
# leaves fool the background model, but beside a person in a still picture they are just more tree.
#
# ## The obvious method fails
#
# To stand out is to differ from the rest. So let us measure each pixel's distance from the mean
# colour of the frame. We do it in **Lab** coordinates (lightness, green to red, blue to yellow),
# which were designed so that Euclidean distance roughly follows perceived difference. Black and
# white are 100 apart, and a difference of about 2 is just noticeable.

# %%
photo = clip.frames[clip.focus]
lab = saliency.to_lab(photo)
unusual = np.linalg.norm(lab - lab.mean(axis=(0, 1)), axis=2)

# %% tags=["hide"]
# Figure: distance from the mean colour
course.show(
    image(photo, "the frame"),
    heatmap(unusual, "distance from the mean colour", (0, 80)),
    clip.alarms(unusual > np.quantile(unusual, 0.85), clip.focus, "its highest 15%"),
)

# %% [markdown]
# On the generated scene the people do stand out, but so do the sky and many leaves. The trouble is
# that a background has *several* colours, and their mean may be far from some of them. We need to
# know which parts are background before we can measure contrast against them.
#
# RBD's idea is about layout rather than colour: **backgrounds run out of the picture, and objects
# do not.** Sky, wall and pavement all meet the border along a good part of their outline. A person
# meets it barely or not at all. The next three stages turn that remark into a number.
#
# ## Stage 1: superpixels
#
# We shall compare every part of the frame with every other, and $10^4$ pixels make $10^8$ pairs.
# So we first merge the pixels into about 100 **superpixels**, compact regions of even colour. The
# algorithm, SLIC, is $k$-means in five dimensions, three of colour and two of position. It starts
# from a regular grid of centres, and alternates between giving each pixel to its nearest centre
# and moving each centre to the mean of its pixels.
#
# **Predict before you drag:** as the regions get fewer, which parts of a person go first?


# %% tags=["hide"]
# Widget: superpixels
def outlined(picture, regions):
    """Enlarged, so that the lines between regions can be thin."""
    picture, regions = (a.repeat(3, axis=0).repeat(3, axis=1) for a in (picture, regions))
    edge = np.abs(mslab.D.forward(regions)).any(axis=0)
    return np.where(edge[..., None], 1.0, picture)


def tiles(count):
    stages = saliency.rbd_stages(photo, count)
    means = saliency.region_means(stages.labels, photo.transpose(2, 0, 1))
    return [
        image(outlined(photo, stages.labels), f"{len(means)} superpixels"),
        image(means[stages.labels], "their mean colours"),
        heatmap(stages.s[stages.labels], "the map that RBD makes of them", (0, 1)),
    ]


course.explore(tiles, count=course.slider("regions asked for", [12, 25, 50, 100, 200, 300], 100))

# %% [markdown]
# Small parts go first: on the generated scene the heads are lost even at 100. Whatever is merged
# with the background is lost for good, because from now on region $i$ is only a mean colour and a
# mean position. We keep the distances between them, and note which regions touch.

# %%
labels = saliency.superpixels(photo)  # (H, W) region numbers; values[labels] draws a vector
colours = saliency.region_means(labels, lab.transpose(2, 0, 1))
places = saliency.region_means(labels, np.indices(labels.shape)) / labels.shape  # from 0 to 1
d_colour, d_place = cdist(colours, colours), cdist(places, places)
touch, border = saliency.region_graph(labels)  # an (n, n) and an (n,) array of booleans

# %% [markdown]
# ## Stage 2: which regions lie on one surface?
#
# Equal colour is the wrong test. A wall may shade from light to dark, and a blue coat is no part
# of the sky. What marks one surface is that you can *walk* across it without meeting a jump in
# colour. So make a graph whose nodes are the regions, link those that touch, and give each link
# its colour distance as a length. The **geodesic distance** is the length of the shortest path:
#
# $$ d_{ij} = \min_{i = p_0,\, p_1,\, \dots,\, p_k = j}\ \sum_{l=1}^{k}
# \max\big(d^{\text{colour}}_{p_{l-1} p_l} - 2,\ 0\big). $$
#
# Taking 2 off each step makes unnoticeable changes free, so that noise and gentle shading do not
# add up along the way. We also link all border regions to each other, because a person may cut
# the pavement in two, and the halves presumably meet outside the picture. A Gaussian then turns
# the distance into a soft answer to "is $j$ on $i$'s surface?":
#
# $$ S_{ij} = \exp\big(-d_{ij}^2 / 2\sigma^2\big), \qquad \sigma = 10 . $$


# %%
def gaussian(distance, sigma):
    return np.exp(-(distance**2) / (2 * sigma**2))


linked = touch | np.outer(border, border)
d = shortest_path(np.maximum(d_colour - 2, 1e-6) * linked)  # to SciPy, 0 means no link
S = gaussian(d, 10)

# %% [markdown]
# On the generated scene the cross starts in a tree. The other tree has the same colour, but is not
# on its surface. Move to the pavement, and then to a coat: how much of each lies on the border?


# %% tags=["hide"]
# Widget: the surface around one region
def surface(row, column, sigma):
    i, marked = labels[row, column], photo.copy()
    marked[row, max(column - 4, 0) : column + 5] = (1, 0, 1)
    marked[max(row - 4, 0) : row + 5, column] = (1, 0, 1)
    same = gaussian(d[i], sigma)
    area, length = same.sum(), same[border].sum()
    return [
        image(marked, "region i is under the cross"),
        heatmap(gaussian(d_colour[i], sigma)[labels], "like i in colour", (0, 1)),
        heatmap(same[labels], "on i's surface: row i of S", (0, 1)),
        f"The surface holds {area:.1f} regions, and {length:.1f} of them are on the border.",
    ]


course.explore(
    surface,
    row=course.slider("row", range(0, clip.size[0], 2), 0.45 * clip.size[0]),
    column=course.slider("column", range(0, clip.size[1], 2), 0.65 * clip.size[1]),
    sigma=course.slider("σ", [2, 5, 10, 15, 20, 30, 50], 10),
)

# %% [markdown]
# ## Stage 3: boundary connectivity
#
# Summing row $i$ of $S$ counts the regions on $i$'s surface, and summing over the border alone
# counts those on the border. The **boundary connectivity** compares the two:
#
# $$ \text{area}_i = \sum_j S_{ij}, \qquad \text{length}_i = \sum_{j \in \text{border}} S_{ij},
# \qquad C_i = \frac{\text{length}_i}{\sqrt{\text{area}_i}} . $$
#
# Why the root? Halve the side of every superpixel. A surface then holds four times as many, but
# has only twice as many along the border. Length over the *root* of area stays about the same, so
# it describes the surface's shape and place, and not our choice of regions. Finally
#
# $$ w^{\text{bg}}_i = 1 - \exp(-C_i^2 / 2) $$
#
# is our confidence that region $i$ is background: 0 for a surface that is clear of the border,
# 0.39 at $C = 1$, and 0.99 at $C = 3$.
#
# ### Exercise 6.1: connectivity by hand
#
# The superpixels form a $10 \times 10$ grid. A plain sky fills the top four rows, and differs
# greatly from all below it, so that each $S_{ij}$ is 0 or 1. What is the sky's $C$?

# %% tags=["hide"]
# The check for exercise 6.1 (it holds the answer)
sky = Exercise(
    "6.1",
    16 / 40**0.5,
    mistakes={
        "the sky also meets the left and right borders.": 10 / 40**0.5,
        "a corner region is one region. You have counted each twice.": 18 / 40**0.5,
        "divide by the square root of the area.": 16 / 40,
        "count only the frame's border, not the sky's whole outline.": 24 / 40**0.5,
    },
    why="Its background confidence is 0.96.",
    tolerance=0.015,
)

# %%
sky_connectivity = 16 / np.sqrt(40)  # SOLUTION
sky.check(sky_connectivity)

# %% [markdown] tags=["hint"]
# Draw the grid, and shade the sky's regions that touch the edge of the picture.

# %% [markdown] tags=["solution"]
# The top row gives 10 border regions and each side 3 more. The area is 40, so $C \approx 2.53$.

# %% [markdown]
# ## Stage 4: contrast against the background
#
# Now we can repair the obvious method. In place of one mean colour, compare region $i$ with every
# region $j$, as far as $j$ is background and is nearby:
#
# $$ \text{contrast}_i = \sum_j d^{\text{colour}}_{ij}\;
# \exp\!\big(-(d^{\text{place}}_{ij})^2 / (2 \cdot 0.4^2)\big)\; w^{\text{bg}}_j . $$
#
# An object differs from *all* the background around it, so every term is large. A piece of
# background has its own surface among its neighbours, and those terms are zero. We scale the
# contrast to $[0, 1]$ and zero its lower group of values, split off by Otsu's rule (the threshold
# that leaves the least variance within the two groups). What remains is the foreground weight
# $w^{\text{fg}}$.

# %%
C = S[:, border].sum(axis=1) / np.sqrt(S.sum(axis=1))
w_bg = 1 - gaussian(C, 1)
contrast = (d_colour * gaussian(d_place, 0.4)) @ w_bg
w_fg = saliency.foreground_weight(d_colour, d_place, w_bg)  # the contrast, scaled and cut

# %% tags=["hide"]
# Figure: stages 3 and 4
course.show(
    heatmap(C[labels], "connectivity C", (0, 4)),
    heatmap(w_bg[labels], "background weight", (0, 1)),
    heatmap(contrast[labels], "contrast"),
    heatmap(w_fg[labels], "foreground weight", (0, 1)),
)

# %% [markdown]
# On the generated scene, look at the tree on the right. It hardly touches the border, so it has no
# background weight, and too little contrast for a foreground weight. Neither cue speaks for it.
#
# ## Stage 5: one least-squares problem
#
# Regions without an opinion should follow their neighbours. So we ask for three things at once:
#
# $$ E(s) = \underbrace{\sum_i w^{\text{bg}}_i s_i^2}_{\text{background near } 0}
# + \underbrace{\sum_i w^{\text{fg}}_i (s_i - 1)^2}_{\text{foreground near } 1}
# + \underbrace{\sum_{i<j} W_{ij} (s_i - s_j)^2}_{\text{like neighbours agree}} , $$
#
# where $W$ is symmetric, and $W_{ij} \ge 0$ is large for nearby regions of like colour. Think of
# springs: each $s_i$ is tied to 0, to 1 and to its neighbours. $E$ is a convex quadratic, so its
# minimum is where the gradient vanishes. The unknown $s_i$ appears in one pair for each $j$, so
#
# $$ \tfrac12 \frac{\partial E}{\partial s_i} = w^{\text{bg}}_i s_i + w^{\text{fg}}_i (s_i - 1)
# + \sum_j W_{ij} (s_i - s_j) = 0 . $$
#
# The last sum is $\big(\sum_j W_{ij}\big) s_i - (Ws)_i$, which is entry $i$ of $Ls$ for the
# **graph Laplacian** $L = \operatorname{diag}(W\mathbf 1) - W$. All the equations together read
#
# $$ \big(\operatorname{diag}(w^{\text{bg}} + w^{\text{fg}}) + L\big)\, s = w^{\text{fg}} . $$
#
# Is the matrix invertible? Its quadratic form is
# $\sum_i (w^{\text{bg}}_i + w^{\text{fg}}_i) s_i^2 + \sum_{i<j} W_{ij}(s_i - s_j)^2$. On a
# connected graph the second sum is zero only for a constant $s$, and then the first is zero only
# for $s = 0$, provided that any region has a weight. So it is positive definite.
#
# Nor need we impose $0 \le s \le 1$. Solve equation $i$ for $s_i$:
#
# $$ s_i = \frac{w^{\text{bg}}_i \cdot 0 + w^{\text{fg}}_i \cdot 1 + \sum_j W_{ij} s_j}
# {w^{\text{bg}}_i + w^{\text{fg}}_i + \sum_j W_{ij}} . $$
#
# Each value is a weighted *average* of 0, 1 and its neighbours. And clipping any $s$ to $[0, 1]$
# stretches no spring, so the unique minimiser must already lie there.
#
# ### Exercise 6.2: the solve
#
# Return the minimiser of $E$. The weights have shapes (n,), (n,) and (n, n).


# %% tags=["hide"]
# The check for exercise 6.2 (it holds the answer)
def random_springs(rng):
    n = rng.integers(4, 9)
    upper = np.triu(rng.random((n, n)), 1)
    return rng.random(n), rng.random(n), upper + upper.T


springs = Exercise(
    "6.2",
    saliency.smooth_saliency,
    inputs=random_springs,
    mistakes={
        "you have swapped the two weights, and found 1 - s.": (
            lambda bg, fg, W: saliency.smooth_saliency(fg, bg, W)
        ),
        "each pair counts once in E, so L has no factor 2.": (
            lambda bg, fg, W: saliency.smooth_saliency(bg, fg, 2 * W)
        ),
        "the Laplacian has the row sums of W on its diagonal.": (
            lambda bg, fg, W: np.linalg.solve(np.diag(bg + fg) - W, fg)
        ),
        "that is the answer without neighbours. Add the Laplacian.": (
            lambda bg, fg, W: fg / (bg + fg)
        ),
    },
    why="The widget below now runs your code.",
)


# %%
def settle(w_bg, w_fg, W):
    # BEGIN SOLUTION
    L = np.diag(W.sum(axis=1)) - W
    return np.linalg.solve(np.diag(w_bg + w_fg) + L, w_fg)
    # END SOLUTION


springs.check(settle)

# %% [markdown] tags=["hint"]
# `np.diag` makes a diagonal matrix of a vector. Use `np.linalg.solve`, not an inverse.

# %% [markdown] tags=["solution"]
# It is the linear system above, with $L$ written out.

# %% [markdown]
# Only constants remain. RBD ties regions up to two steps apart, or both on the border, by their
# likeness in colour. A weak spring between all that touch keeps the graph connected. It trusts the
# background weight five times as much as the other, and pins regions with $C > 3$ to 0. At the
# very end it stretches $s$ to fill $[0, 1]$.
#
# **Predict before you drag:** what does $s$ become when the springs between neighbours are very
# stiff?

# %%
near = linked | (touch @ touch)
W = near * gaussian(d_colour, 10) + 0.1 * touch
pinned = np.where(C > 3, 1000, 5 * w_bg)
solve = settle if springs.verdict.runs else springs.answer


# %% tags=["hide"]
# Widget: the stiffness of the springs
def stiffen(stiffness):
    s = solve(pinned, w_fg, stiffness * W)
    stretched = (s - s.min()) / max(np.ptp(s), 1e-12)
    gap = np.abs(stretched[labels] - mslab.rbd(photo)).max()
    return [
        image(photo, "the frame"),
        heatmap(s[labels], "the minimiser s", (0, 1)),
        heatmap(stretched[labels], "stretched to [0, 1]", (0, 1)),
        f"The largest difference from mslab.rbd is {gap:.3f}.",
    ]


course.explore(stiffen, stiffness=course.slider("W times", 10 ** np.arange(-3, 4.1, 0.5), 1))

# %% [markdown]
# It tends to one constant, $\sum w^{\text{fg}} / \sum (w^{\text{bg}} + w^{\text{fg}})$, which the
# pinned regions hold near 0. With slack springs the map is all or nothing. At 1 it is the
# package's map, so you have now built RBD. Here it is in one piece:

# %%
mslab.explain(saliency.rbd_stages)

# %% [markdown]
# ## What the map does in (4)
#
# Write $e_i = \tfrac12 (U_i v - o_i)^2$ for a pixel's reconstruction cost. In (4), $b_i$ is
# multiplied by
#
# $$ g_i = e_i - \beta - \alpha (1 - s_i), $$
#
# so but for its neighbours the pixel is foreground when $e_i > \beta + \alpha(1 - s_i)$. **The map
# is a threshold that varies across the frame**, from $\beta$ on salient pixels up to
# $\beta + \alpha$ on dull ones. The paper's $\alpha$ is at most $6.5\beta$ (lesson 7).
#
# The threshold never falls below $\beta$. The paper says that the term recovers flat and
# camouflaged parts of objects, but at the same background, $\beta$ and $\lambda$ it can only
# *remove* foreground.
#
# ## Ruining the map
#
# How good must the map be? The paper adds Gaussian noise to it (Table V) and sets random pixels to
# 0 or 1 ("salt and pepper", Table VI). These are its published $F_1$ scores on two videos:
#
# | Variance, or share of pixels | 0 | 0.1 | 0.2 | 0.35 |
# |---|---|---|---|---|
# | Gaussian, *Water Surface* | .940 | .938 | .928 | .918 |
# | Gaussian, *Campus* | .788 | .775 | .761 | .740 |
# | Salt and pepper, *Water Surface* | .940 | .938 | .932 | .915 |
# | Salt and pepper, *Campus* | .788 | .775 | .765 | .739 |
#
# It concludes that the method tolerates a poor map. We shall repeat the experiment and carry it
# further, with two more ways to do harm: fading the map to its own mean, and fading it to its
# opposite.
#
# ### Exercise 6.3: predict before you drag
#
# On `foliage`, MODSM scores about 0.92 with its map, and 0.75 with the saliency term removed.
# Now *every* pixel of the map is replaced by the toss of a coin. What is the score?
#
# - `"a"`: Below 0.75, since a false map is worse than none.
# - `"b"`: About 0.75, since a random map holds no information.
# - `"c"`: About 0.9.

# %% tags=["hide"]
# The check for exercise 6.3 (it holds the answer)
coins = Exercise(
    "6.3",
    "c",
    mistakes={
        "a coin is not wrong in any consistent way. What is the mean threshold now?": "a",
        "it holds none. But is a threshold of β + α/2 on average the same as one of β?": "b",
    },
    why="Most of what the term does here needs no map at all.",
)

# %%
choice = "c"  # SOLUTION
coins.check(choice)

# %% [markdown] tags=["hint"]
# Removing the term is the same as setting $s$ to one particular constant. Which?

# %% [markdown] tags=["solution"]
# No term means $s = 1$, the lowest threshold. The coins average $s = \tfrac12$, which raises the
# threshold about fourfold, and the connectivity term averages their scatter away.

# %% [markdown]
# We learn the background once, and solve a few frames again with each damaged map. The solver is
# the exact cut of lesson 3, so that we see the objective's doing and not an iteration's. The paper
# does not say whether it clips the noisy map. We do, since (4) wants $s$ in $[0, 1]$.

# %%
method = mslab.MODSM.replace(solver=mslab.exact_cut, training=17)  # we keep every third frame
results = list(mslab.Detector(method).run(clip.frames))

damage = {
    "salt and pepper": lambda s, x, rng: np.where(
        rng.random(s.shape) < x, rng.integers(0, 2, s.shape), s
    ),
    "Gaussian noise": lambda s, x, rng: (s + rng.normal(0, np.sqrt(x), s.shape)).clip(0, 1),
    "fade to its mean": lambda s, x, rng: (1 - x) * s + x * s.mean(),
    "fade to 1 − s": lambda s, x, rng: (1 - x) * s + x * (1 - s),
}


def damaged(t, kind, amount):
    return damage[kind](results[t].saliency, amount, np.random.default_rng(t))


def mask_with(t, s):
    e, model = results[t].problem.costs["reconstruction"], results[t].frame.model
    g = e - model.beta - model.alpha * (1 - s)
    return mslab.exact_cut(Problem.of(g, lam=5 * model.beta)).b < 0.5


# %% tags=["hide"]
# Widget: a damaged map, and the score
occupied = [t for t in clip.labelled if (clip.truth[t] == 1).any()]
sample, amounts = occupied[len(occupied) // 6 :: len(occupied) // 6 + 1], np.linspace(0, 1, 6)
curves = {
    kind: [clip.counts({t: mask_with(t, damaged(t, kind, x)) for t in sample}).f1 for x in amounts]
    for kind in damage
}
no_term = clip.counts({t: mask_with(t, 1.0) for t in sample}).f1


def ruin(amount, kind, t):
    s = damaged(t, kind, amount)
    pictures = [
        heatmap(s, "the damaged map", (0, 1)),
        clip.alarms(mask_with(t, s), t, "the mask with it"),
        clip.alarms(mask_with(t, 1.0), t, "the mask with no saliency term"),
    ]
    if not sample:
        return pictures
    plot = Plot(f"{len(sample)} frames together", "amount of damage", "$F_1$", (0, 1))
    for name, style in zip(curves, ["-", "--", "-", "--"], strict=True):
        plot.line(amounts, curves[name], name, ls=style, lw=3 if name == kind else 1.3)
    return [pictures, [plot.hline(no_term, "no saliency term").vline(amount)]]


course.explore(
    ruin,
    amount=course.slider("amount", np.arange(21) / 20, 0.35),
    kind=course.choice("damage", damage),
    t=clip.slider(),
    solves=True,
)

# %% [markdown]
# On the generated scene the paper's finding holds: at 0.35, its heaviest noise, the mask hardly
# changes. But it hardly changes with salt and pepper at 1 either, when nothing of the map is left.
# There are two reasons.
#
# **Independent noise averages out.** The connectivity term makes pixels change label in patches,
# and a patch of $k$ pixels is decided by the *sum* of its $g_i$. The evidence in that sum grows
# like $k$, and independent noise only like $\sqrt k$. What survives is the noise's mean. For salt
# and pepper on a share $x$ of the pixels that is $(1 - x)\,s + x/2$: the same map, with less
# contrast. A real map errs by whole superpixels, and such errors do not average out, so this is a
# very gentle test.
#
# **Much of the term is a constant.** Let $\bar s$ be the mean of the map, and split the threshold:
#
# $$ \beta + \alpha(1 - s_i) = \underbrace{\beta + \alpha(1 - \bar s)}_{\text{a larger } \beta}
# \;-\; \underbrace{\alpha (s_i - \bar s)}_{\text{where the objects are}} . $$
#
# "Fade to its mean" keeps the first part and removes the second, and on this scene the score
# barely notices. Only a map that is wrong *consistently*, $1 - s$, does real harm, and even that
# beats having no term. So a score that survives noise may mean that a method is robust, or that it
# was making little use of the map. Tables V and VI cannot tell which. A constant map can, and the
# next lesson takes it as a control.
#
# ## Where it breaks
#
# ### Exercise 6.4: predict a failure
#
# A bright red ball rolls from the middle of a grey picture into a corner, until only a quarter of
# it is in view. What happens to its background weight?
#
# - `"a"`: It stays near 0, because the ball is small.
# - `"b"`: It rises above one half.
# - `"c"`: It stays near 0, because red differs so much from grey.

# %% tags=["hide"]
# The check for exercise 6.4 (it holds the answer)
rolling = Exercise(
    "6.4",
    "b",
    mistakes={
        "the square root was put into C so that size would not matter.": "a",
        "the contrast keeps the ball a surface of its own. What is that surface's C?": "c",
    },
    why="Roll it yourself below.",
)

# %%
choice = "b"  # SOLUTION
rolling.check(choice)

# %% [markdown] tags=["hint"]
# Work out length over root of area for a quarter disc of radius $r$ in a corner.

# %% [markdown] tags=["solution"]
# $C = 2r / \sqrt{\pi r^2 / 4} \approx 2.3$, whatever $r$ is. Counting whole regions, with the
# corner once, gives somewhat less, but the ball is still taken for background.


# %% tags=["hide"]
# Widget: a ball rolls into the corner, past a sign that never moves
def ball(way):
    y, x = np.indices((90, 120))
    picture = np.full((90, 120, 3), 0.55, np.float32)
    picture[14:36, 18:42] = (0.15, 0.3, 0.7)
    picture[np.hypot(y - 45 - 45 * way, x - 60 - 60 * way) < 24] = (0.85, 0.15, 0.1)
    stages = saliency.rbd_stages(picture)
    return [
        image(picture, "a ball, and a sign on the wall"),
        heatmap(stages.w_bg[stages.labels], "background weight", (0, 1)),
        heatmap(stages.s[stages.labels], "s", (0, 1)),
    ]


course.explore(ball, way=course.slider("way to the corner", np.arange(11) / 10, 0.9))

# %% [markdown]
# Everything that enters a video does so across the border, just where RBD is weakest. Notice the
# sign, too. It never moves, yet it is salient, and its value depends on where the *ball* is,
# because the final stretch makes every map relative to its own peak.
#
# For the same reason an empty scene has a region with $s = 1$: go back to the first widget and
# look at frame 0. And an object that matches its background has little contrast, so the map misses
# a camouflaged coat, just where the reconstruction cost is weak too.

# %% tags=["hide"]
# Figure: an empty street, and camouflage
street, hidden = (
    mslab.make_scene(name, length=length, size=(90, 120)).frames[-1]
    for name, length in [("empty", 1), ("camouflage", 105)]
)
course.show(
    image(street, "nobody there"),
    heatmap(mslab.rbd(street), "its map", (0, 1)),
    image(hidden, "camouflage"),
    heatmap(mslab.rbd(hidden), "its map", (0, 1)),
)

# %% [markdown]
# ## Recap
#
# - RBD finds the background first: surfaces, defined by shortest paths between superpixels, that
#   have much border for their size.
# - Contrast against that background suggests the foreground, and one linear solve with a graph
#   Laplacian reconciles the two.
# - In (4) the map is a threshold between $\beta$ and $\beta + \alpha$. It can only remove
#   foreground.
# - Noise on the map does little harm, partly because it averages out, and partly because much of
#   the term's effect is a constant. Test robustness all the way to a map that says nothing.
# - The map knows nothing of motion. It misses objects at the border and lights up still ones.
#
# Next: [7. The whole of MODSM](07_modsm.ipynb).
