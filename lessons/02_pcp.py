# %% [markdown]
# # 2. Video as a matrix, and PCP
#
# Stack the frames of a video as the columns of a matrix. The background becomes a matrix of low
# rank, the moving objects become a sparse one, and a single convex problem, *principal component
# pursuit*, pulls the two apart. On the way we meet the proximal operator, the tool behind every
# solver in this course.
#
# You need lesson 1, the singular value decomposition (SVD) and about 75 minutes.

# %%
SOURCE = "walk"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import numpy as np

import mslab
from mslab import course
from mslab.course import Exercise, Plot, heatmap, image
from mslab.modsm.admm import soft_threshold
from mslab.pcp import pcp, singular_value_threshold

clip = course.load(SOURCE, stride=3, length=60, pixels=60 * 80)  # small, so that sliders are quick
clip

# %% [markdown]
# ## Where we are going
#
# Unroll each grey frame into a column of $n$ pixels and put the $m$ columns side by side. That is
# the *observation matrix* $O$, of size $n \times m$. One call splits it into $O = B + F$, with no
# training frames and no notion of what a picture is.


# %%
def as_matrix(video):
    """(m, H, W) frames as an n x m matrix, one column a frame."""
    return video.reshape(len(video), -1).T.astype(float)


def as_video(matrix):
    return matrix.T.reshape(-1, *clip.size)


O = as_matrix(clip.grey)
n, m = O.shape
split = pcp(O, lam=0.5 / np.sqrt(n))

# %% tags=["hide"]
# Figure: one column of each matrix
course.show(
    image(as_video(O)[clip.focus], "a column of O: the frame"),
    image(as_video(split.B)[clip.focus], "of B: the background"),
    heatmap(as_video(split.F)[clip.focus], "of F: the foreground", (-0.5, 0.5)),
)

# %% [markdown]
# The wall *behind* the people has been filled in. By the end you will have written the solver
# that does this.
#
# ## Why the background has low rank
#
# If nothing moves, every column is the same picture $u$, so $B = u\,\mathbf 1^T$ has rank 1. If
# the exposure drifts, column $t$ is $v_t u$, and $B = u v^T$ still has rank 1. Light adds up, so
# with $r$ lamps that dim independently each frame is a combination of $r$ pictures, one for each
# lamp, and the rank is at most $r$. **The rank counts the independent ways in which the
# background changes**, however large the changes are.
#
# Below are the rows of the three matrices that belong to one line of the picture, with time
# running to the right. A still pixel is a horizontal stripe. A walker is a slanted streak, and no
# small number of stripes adds up to a streak.

# %% tags=["hide"]
# Figure: some rows of each matrix
line, across = int(0.55 * clip.size[0]), range(clip.size[1])
course.show(
    [
        Plot(title, "frame", f"pixel of line {line}").cells(
            range(m), across, as_video(matrix)[:, line].T, limits
        )
        for title, matrix, limits in [
            ("O", O, (0, 1)),
            ("B: low rank", split.B, (0, 1)),
            ("F: sparse", split.F, (-0.5, 0.5)),
        ]
    ]
)

# %% [markdown]
# ## The obvious method fails
#
# Linear algebra already has a way to find a matrix of low rank near $O$. Write the SVD as
# $O = \sum_k \sigma_k u_k v_k^T$ with $\sigma_1 \ge \sigma_2 \ge \dots$, and keep the first $r$
# terms. By the Eckart-Young theorem, no matrix of rank $r$ has a smaller sum of squared errors
# $\|O - B\|_F^2$ (this $F$ is for Frobenius, not foreground). This is principal component
# analysis.
#
# **Predict before you drag:** will the background get cleaner or dirtier as $r$ grows?

# %%
U, sigma, Vt = np.linalg.svd(O, full_matrices=False)


def truncated(r):
    return (U[:, :r] * sigma[:r]) @ Vt[:r]


# %% tags=["hide"]
# Widget: the truncated SVD
def truncation(r, t):
    B = as_video(truncated(r))[t]
    spectrum = Plot("singular values of O", "k", "$\\sigma_k$", log="y")
    spectrum.points(range(1, m + 1), sigma + 1e-3, color=course.GREY, ms=3)
    spectrum.points(range(1, r + 1), sigma[:r] + 1e-3, "kept")
    rest = heatmap(clip.grey[t] - B, "what is left", (-0.5, 0.5))
    return [spectrum, image(B, f"frame {t} at rank {r}"), rest]


course.explore(truncation, r=course.slider("rank r", range(1, min(m, 30) + 1), 4), t=clip.slider())

# %% [markdown]
# Dirtier. Even at rank 1 there is a faint smear along the walkers' path, and every further
# component is spent on *people*. The fault lies in the squares. As lesson 1 showed for the mean, a
# squared error would rather be slightly wrong everywhere than very wrong in a few places, and very
# wrong in a few places is exactly what a passer-by is.
#
# ## Principal component pursuit
#
# So let us ask for what we mean: few independent backgrounds, and few exceptions of any size,
#
# $$ \min_{B, F}\ \operatorname{rank} B + \lambda\, \#\{F_{ij} \ne 0\}
# \quad\text{subject to}\quad B + F = O. $$
#
# Both terms are counts. A count is flat almost everywhere and then jumps, so it gives no direction
# to descend in, and the problem is NP-hard in general. The standard remedy is to replace each
# count by a sum of sizes. On $[-1, 1]$, the largest convex function that stays below "1 if
# $x \ne 0$" is $|x|$. So the number of non-zero entries becomes
#
# $$ \|F\|_1 = \sum_{ij} |F_{ij}|, $$
#
# and the rank, which is the number of non-zero singular values, becomes the **nuclear norm**
#
# $$ \|B\|_* = \sum_k \sigma_k(B). $$
#
# Both are norms, so both are convex, and any local minimum is global. The result is equation (1)
# of the MODSM paper, which takes it from Candès, Li, Ma and Wright (2011):
#
# $$ \min_{B, F}\ \|B\|_* + \lambda \|F\|_1 \quad\text{subject to}\quad B + F = O. \tag{1} $$
#
# ### Exercise 2.1: how large should $\lambda$ be?
#
# On paper. $O$ is a video of a plain white wall: $n = 400$ pixels, $m = 25$ frames, and every
# entry 1. Work out the cost (1) of calling it all background ($B = O$) and of calling it all
# foreground ($F = O$). Below which $\lambda$ does PCP prefer the absurd second answer?

# %% tags=["hide"]
# The check for exercise 2.1 (it holds the answer)
wall = Exercise(
    "2.1",
    0.01,
    mistakes={
        "the rank is 1, but the nuclear norm is the size of that one singular value.": 1e-4,
        "that is the usual default for λ. The question asks where the two costs are equal.": 0.05,
        "the 1-norm here sums all the entries, not those of one column.": 0.25,
        "the ratio is upside down: λ multiplies the cost of F.": 100,
    },
    why="In general it is 1 / sqrt(nm).",
)

# %%
lowest_lam = 1 / np.sqrt(400 * 25)  # SOLUTION
wall.check(lowest_lam)

# %% [markdown] tags=["hint"]
# Write the matrix of ones as $\sigma u v^T$ with *unit* vectors $u$ and $v$.

# %% [markdown] tags=["solution"]
# $O = \sqrt{nm}\; u v^T$ with $u = \mathbf 1/\sqrt n$ and $v = \mathbf 1/\sqrt m$, so
# $\|O\|_* = \sqrt{nm}$, while $\lambda\|O\|_1 = \lambda nm$. They are equal at
# $\lambda = 1/\sqrt{nm}$.

# %% [markdown]
# There is a ceiling too. A single bright speck costs 1 as background and $\lambda$ as foreground,
# so we need $\lambda < 1$. More generally an object of $k$ pixels, seen in one frame, costs up to
# $\sqrt k$ as a new rank-one piece of $B$, against $\lambda k$ in $F$. The usual choice,
# $\lambda_0 = 1/\sqrt{\max(n, m)}$, lies between the floor and the ceiling.
#
# ## A primer on the proximal operator
#
# Neither norm has a gradient at the points we care about: $|x|$ has a corner at 0. The corner is
# the whole point, for it is what holds entries at *exactly* zero, so we must not smooth it away.
# Instead of a gradient step we use the **proximal operator**, or *prox*, of a convex function $h$:
#
# $$ \operatorname{prox}_{h}(z) = \arg\min_x\ h(x) + \tfrac12 \|x - z\|^2 . $$
#
# Read it as "make $h$ small, but stay near $z$". The quadratic makes the minimiser unique. If $h$
# is smooth, the minimiser satisfies $x = z - \nabla h(x)$: a gradient step, with the gradient taken
# where the step *ends*. If $h$ is 0 on a convex set and infinite outside, the prox is the
# projection onto that set. So it generalises both.
#
# ### The prox of the 1-norm
#
# For $h = \tau\|\cdot\|_1$ the cost is a sum with one term for each entry, so we can minimise
# $\tau|x| + \tfrac12(x - z)^2$ for one number at a time. There are three cases.
#
# - If the minimiser is positive, the derivative $\tau + x - z$ vanishes there. So $x = z - \tau$,
#   which is indeed positive only if $z > \tau$.
# - If it is negative, $-\tau + x - z = 0$. So $x = z + \tau$, which needs $z < -\tau$.
# - For $|z| \le \tau$ neither is possible, and only the corner $x = 0$ is left.
#
# Together they make the **soft threshold**
# $S_\tau(z) = \operatorname{sgn}(z) \max(|z| - \tau, 0)$. Drag $z$ through zero and watch the
# minimum stick in the corner.


# %% tags=["hide"]
# Widget: the prox of the absolute value
def prox_picture(z, tau):
    x, best = np.linspace(-3, 3, 241), soft_threshold(np.array([z]), tau)
    cost = Plot("the problem for one z", "x", "cost", (-3, 3), (0, 6))
    cost.line(x, tau * abs(x), "τ|x|", ls=":").line(x, (x - z) ** 2 / 2, "½(x − z)²", ls="--")
    cost.line(x, tau * abs(x) + (x - z) ** 2 / 2, "their sum", color="black")
    cost.points(best, tau * abs(best) + (best - z) ** 2 / 2, "minimum", color=course.GREEN, ms=8)
    answer = Plot("its answer for every z", "z", "minimiser x", (-3, 3), (-3, 3))
    answer.line(x, x, "x = z", color=course.GREY, ls=":")
    answer.line(x, soft_threshold(x, tau), "soft threshold", color="black")
    return [cost, answer.points(z, best, color=course.GREEN, ms=8)]


course.explore(
    prox_picture,
    z=course.slider("z", np.arange(-25, 26) / 10, 1.8),
    tau=course.slider("τ", np.arange(21) / 10, 1),
)

# %% [markdown]
# ### The prox of the nuclear norm
#
# Now we minimise $\tau\|X\|_* + \tfrac12\|X - Z\|_F^2$ over matrices. It looks much harder, but it
# reduces to the case above in three steps.
#
# **Rotate.** Let $Z = U \Sigma V^T$ be the full SVD, and write the unknown as $X = U Y V^T$.
# Orthogonal matrices change neither singular values nor sums of squares, so the cost is
#
# $$ \tau \|Y\|_* + \tfrac12 \|Y - \Sigma\|_F^2 . $$
#
# **Drop what is off the diagonal.** This can only lower the second term, because $\Sigma$ is
# diagonal. It cannot raise the first either. For if $Y = \sum_k s_k p_k q_k^T$ is the SVD of $Y$,
# then by the triangle and Cauchy-Schwarz inequalities
#
# $$ \sum_i |Y_{ii}| \le \sum_k s_k \sum_i |p_{ki}|\,|q_{ki}| \le \sum_k s_k \|p_k\| \|q_k\|
# = \|Y\|_* , $$
#
# and the left side is the nuclear norm of the diagonal part. So the best $Y$ is diagonal.
#
# **Solve entry by entry.** For a diagonal $Y$ the cost is
# $\sum_i \tau|Y_{ii}| + \tfrac12 (Y_{ii} - \sigma_i)^2$, which we have just minimised. Hence
#
# $$ \operatorname{prox}_{\tau\|\cdot\|_*}(Z) = U\, S_\tau(\Sigma)\, V^T
# =: \operatorname{SVT}_\tau(Z), $$
#
# which is called **singular value thresholding**. As the soft threshold makes entries exactly
# zero, this makes singular values exactly zero, and so lowers the rank.
#
# ### Exercise 2.2: singular value thresholding
#
# Implement it for a matrix of any shape.


# %% tags=["hide"]
# The check for exercise 2.2 (it holds the answer)
def respectrum(Z, change):
    left, values, right = np.linalg.svd(Z, full_matrices=False)
    return (left * change(values)) @ right


thresholding = Exercise(
    "2.2",
    lambda Z, tau: singular_value_threshold(Z, tau)[0],
    inputs=lambda rng: (rng.normal(size=rng.integers(4, 9, 2)), rng.uniform(1.5, 2.5)),
    mistakes={
        "you drop the small singular values but do not shrink the others: a hard threshold.": (
            lambda Z, tau: respectrum(Z, lambda s: s * (s > tau))
        ),
        "singular values below tau have gone negative. Stop them at zero.": (
            lambda Z, tau: respectrum(Z, lambda s: s - tau)
        ),
        "that shrinks the entries of Z. Shrink its singular values.": soft_threshold,
    },
)


# %%
def svt(Z, tau):
    # BEGIN SOLUTION
    U, sigma, Vt = np.linalg.svd(Z, full_matrices=False)
    return (U * np.maximum(sigma - tau, 0)) @ Vt
    # END SOLUTION


thresholding.check(svt)

# %% [markdown] tags=["hint"]
# `np.linalg.svd(Z, full_matrices=False)` returns $U$, the singular values as a vector, and $V^T$,
# which is already transposed.

# %% [markdown] tags=["solution"]
# Singular values are never negative, so the soft threshold is just a maximum.

# %% [markdown]
# The package gets the same result without a large SVD:

# %%
mslab.explain(singular_value_threshold)

# %% [markdown]
# ## From two proxes to a solver
#
# We can handle each norm alone, but the constraint $B + F = O$ ties them together. So we turn it
# into a charge on the gap $O - B - F$, in two parts: a price $Y_{ij}$ for each entry (a Lagrange
# multiplier), and a quadratic penalty of strength $\mu$. This is the **augmented Lagrangian**
#
# $$ L = \|B\|_* + \lambda\|F\|_1 + \langle Y,\, O - B - F\rangle
# + \tfrac{\mu}{2}\|O - B - F\|_F^2 . $$
#
# Here $\langle Y, X\rangle = \sum_{ij} Y_{ij} X_{ij}$, the dot product of two arrays. Complete the
# square with $Z = Y/\mu$. The last two terms become
# $\tfrac\mu2 \|O - B - F + Z\|_F^2 - \tfrac\mu2\|Z\|_F^2$, and the final piece involves neither
# $B$ nor $F$. Now hold $B$ fixed, and divide by $\mu$. What is left to minimise over $F$ is
#
# $$ \tfrac{\lambda}{\mu}\|F\|_1 + \tfrac12\|F - (O - B + Z)\|_F^2, $$
#
# which is a prox. With $F$ fixed, the same happens for $B$, with weight $1/\mu$. Last, we raise the
# price wherever a gap remains, by $Y \leftarrow Y + \mu(O - B - F)$. One round is therefore
#
# $$ \begin{aligned}
# F &\leftarrow S_{\lambda/\mu}(O - B + Z), \\
# B &\leftarrow \operatorname{SVT}_{1/\mu}(O - F + Z), \\
# Z &\leftarrow Z + O - B - F .
# \end{aligned} $$
#
# Each layer takes what it can explain cheaply from what the other has left, and $Z$ adds up what
# both have refused until one of them takes it. The scheme is called ADMM. It converges for every
# fixed $\mu > 0$, and lesson 4 looks at it closely.
#
# ### Exercise 2.3: one round of PCP
#
# Return the new `F, B, Z`. Each line uses the newest values. You may call `soft_threshold(X, tau)`
# and your own `svt`.


# %% tags=["hide"]
# The check for exercise 2.3 (it holds the answer)
def one_round(O, B, Z, lam, mu, *, weights=None, stale=False, keep=1):
    for_F, for_B = weights or (lam / mu, 1 / mu)
    F = soft_threshold(O - B + Z, for_F)
    new_B = singular_value_threshold(O - F + Z, for_B)[0]
    return F, new_B, keep * Z + O - (B if stale else new_B) - F


rounds = Exercise(
    "2.3",
    one_round,
    inputs=lambda rng: (*rng.normal(size=(3, 7, 5)), rng.uniform(0.3, 0.6), rng.uniform(0.5, 0.8)),
    mistakes={
        "the thresholds are divided by mu, not multiplied by it.": (
            lambda O, B, Z, lam, mu: one_round(O, B, Z, lam, mu, weights=(lam * mu, mu))
        ),
        "lam weighs only F. The threshold for B is 1 / mu.": (
            lambda O, B, Z, lam, mu: one_round(O, B, Z, lam, mu, weights=(lam / mu, lam / mu))
        ),
        "the update of Z must use the new B.": lambda *given: one_round(*given, stale=True),
        "Z adds up the gaps, so add this one to the old Z.": lambda *given: one_round(
            *given, keep=0
        ),
    },
    why="The next cell now runs your code on the video.",
)


# %%
def pcp_round(O, B, Z, lam, mu):
    # BEGIN SOLUTION
    F = soft_threshold(O - B + Z, lam / mu)
    B = svt(O - F + Z, 1 / mu)
    return F, B, Z + O - B - F
    # END SOLUTION


rounds.check(pcp_round)

# %% [markdown] tags=["hint"]
# Copy the three lines in their order. If you use `svt`, exercise 2.2 has to be right first.

# %% [markdown] tags=["solution"]
# The old $F$ is never needed, which is why it is not an argument.

# %% [markdown]
# This loop runs your round on the clip, even a wrong one, or ours until you have written one. Like
# the package, it starts with a small $\mu$ and lets it grow. The thresholds then start high, so
# that only the strongest structure gets through, and fall until $B + F$ meets $O$.

# %%
step = pcp_round if rounds.verdict.runs else rounds.answer
B, Z, mu, states = np.zeros_like(O), np.zeros_like(O), 1.25 / sigma[0], []
for _ in range(20):
    F, B, Z = step(O, B, Z, 0.5 / np.sqrt(n), mu)
    states.append((B[:, clip.focus].copy(), F[:, clip.focus].copy(), np.linalg.norm(O - B - F)))
    mu, Z = 1.5 * mu, Z / 1.5  # Z = Y / mu, and Y stays as it is


# %% tags=["hide"]
# Widget: the solver, round by round
def progress(k):
    B, F, gap = states[k - 1]
    whose = "your" if step is pcp_round else "our"
    plot = Plot(f"{whose} solver", "round", "‖O − B − F‖", (0, 20), log="y")
    plot.line(range(1, 21), [state[2] for state in states]).points(k, gap, ms=7)
    return [image(as_video(B)[0], "B"), heatmap(as_video(F)[0], "F", (-0.5, 0.5)), plot]


course.explore(progress, k=course.slider("round", range(1, 21), 5))

# %% [markdown]
# Here is the package's version, which is the same loop written to reuse its memory.

# %%
mslab.explain("MODSM", 1)

# %% [markdown]
# ## What $\lambda$ does
#
# **Predict before you drag:** $\lambda$ is the price of foreground. Where will the people go when
# it is very high? Where will the wall go when it is very low? Each move solves (1) again. The mask
# is $|F| > 0.05$.

# %% tags=["hide"]
# Widget: PCP at any lambda
solved = {}


def layers(ratio, t):
    if ratio not in solved:
        result = pcp(O, ratio / np.sqrt(n), tol=1e-4)
        solved[ratio] = result.B.astype("float32"), result.ranks[-1]
    B, rank = solved[ratio]
    F = as_video(O - B)
    masks = np.abs(F) > 0.05
    return [
        image(as_video(B)[t], f"B has rank {rank} of {m}"),
        heatmap(F[t], f"F: {masks.mean():.1%} of it exceeds 0.05", (-0.5, 0.5)),
        clip.alarms(masks[t], t, clip.scored("mask", masks)),
    ]


ratios = course.slider("λ / λ₀", 2 ** np.arange(-3.5, 4.1, 0.5), 0.5)
course.explore(layers, ratio=ratios, t=clip.slider(), solves=True)

# %% [markdown]
# At the far left $B = 0$, as exercise 2.1 foretold. At the far right $F = 0$ and the "background"
# is the video itself. Between them lies a range in which the masks are good.
#
# But look at the rank at the textbook value $\lambda = \lambda_0$: it is far above 1, though the
# street never changes. The reason is the sensor's noise. It is neither sparse nor of low rank, yet
# (1) insists on $B + F = O$ *exactly*, so it has to go somewhere. This is also why we need a
# threshold on $|F|$, and why we halved $\lambda_0$ above. MODSM will give noise a term of its own.
#
# ## When does it recover the truth?
#
# We replaced the problem that we meant by one that we could solve. The surprise of Candès, Li, Ma
# and Wright is that often nothing is lost. Suppose that the rank is low enough, that $B$'s
# singular vectors are spread out rather than concentrated on a few entries, and that $F$'s
# non-zeros are few enough and placed at random. Then with high probability (1) at $\lambda_0$
# returns both layers *exactly*, however large the entries of $F$ are.
#
# We can test that. Plant a random $B$ and $F$, add them, and see whether PCP finds $B$ again.


# %%
def planted(rank, share, size=50):
    """A random matrix of this rank, and one with this share of its entries set to +1 or -1."""
    rng = np.random.default_rng(0)
    B = rng.normal(size=(size, rank)) @ rng.normal(size=(rank, size)) / size
    return B, rng.choice([-1, 1], B.shape) * (rng.random(B.shape) < share)


def recovery(rank, share):
    B, F = planted(rank, share)
    found = pcp(B + F, growth=1.2, tol=1e-6).B
    return found, np.linalg.norm(found - B) / np.linalg.norm(B)


ranks, shares = np.arange(1, 21, 2), np.arange(1, 11) * 0.04
errors = np.array([[recovery(rank, share)[1] for rank in ranks] for share in shares])


# %% tags=["hide"]
# Widget: the phase diagram
def phase(rank, share):
    (B, F), (found, error) = planted(rank, share), recovery(rank, share)
    diagram = Plot(
        "$\\log_{10}$ of the relative error in B", "rank of B", "share of non-zeros in F"
    )
    diagram.cells(ranks, shares, np.log10(errors), (-4, 0))
    diagram.points(rank, share, color=course.RED, mec="white", ms=9)
    limits = (-0.2, 0.2)
    matrices = [
        heatmap(B + F, "what PCP is given", limits),
        heatmap(B, "the planted B", limits),
        heatmap(found, "the B that it finds", limits),
        heatmap(found - B, f"the error: {error:.1%}", limits),
    ]
    return [[diagram], matrices]


course.explore(
    phase,
    rank=course.slider("rank", ranks, 3),
    share=course.slider("share", shares, 0.12),
    solves=True,
)

# %% [markdown]
# In the dark corner, the error is as small as the solver's tolerance allows. Then, within a cell
# or two, recovery collapses. Such an edge is called a **phase transition**, and it grows sharper
# with the size of the matrix. Walk across it, and notice the trade: the higher the rank, the less
# corruption can be undone.
#
# ## Where it breaks
#
# ### Exercise 2.4: predict a failure
#
# A person walks in, stands still for most of the clip, and walks on. They cover only 3%
# of each frame. What does PCP make of them?
#
# - `"a"`: They stay in $F$ throughout, because 3% is sparse.
# - `"b"`: They go into $B$ while they stand, and are missed.
# - `"c"`: The solver fails to converge.

# %% tags=["hide"]
# The check for exercise 2.4 (it holds the answer)
standing = Exercise(
    "2.4",
    "b",
    mistakes={
        "they are sparse, yes. But what is the rank of the same shape in many columns?": "a",
        "(1) is convex, so the solver finds its minimum. Is the minimum what we want?": "c",
    },
    why="The widget below shows it, and one thing more.",
)

# %%
choice = "b"  # SOLUTION
standing.check(choice)

# %% [markdown] tags=["hint"]
# Price a patch of $k$ pixels that stays the same for $j$ frames, once in $B$ and once in $F$.

# %% [markdown] tags=["solution"]
# The patch is sparse *and* of rank one. At unit contrast it costs $\lambda kj$ in $F$ and at most
# $\sqrt{kj}$ in $B$, so the longer it stays the more surely $B$ takes it. The theorem does not
# apply, because these non-zeros are anything but randomly placed.

# %% tags=["hide"]
# Widget: PCP on harder scenes
hard = {"stop": course.load("stop", start=84, stride=6, length=45, pixels=60 * 80)}
for name in ("light-switch", "busy-start", "ripples", "pan"):
    hard[name] = course.load(name, stride=4, pixels=60 * 80)
splits = {
    name: pcp(as_matrix(c.grey), 0.5 / np.sqrt(60 * 80), tol=1e-4) for name, c in hard.items()
}


def harder(name, t):
    scene, result = hard[name], splits[name]
    B = result.B.T.reshape(scene.grey.shape)
    masks = np.abs(scene.grey - B) > 0.05
    return [
        image(scene.grey[t], f"frame {t}"),
        image(B[t], f"B has rank {result.ranks[-1]}"),
        scene.alarms(masks[t], t, scene.scored("mask", masks)),
    ]


course.explore(harder, name=course.choice("scene", hard), t=course.slider("frame", range(45), 28))

# %% [markdown]
# In `stop`, go back to frame 0: the person haunts the spot *before arriving*, because PCP sees all
# frames at once. That same habit is a strength in `light-switch`, which defeated MODSM in lesson 1
# and here just adds to the rank, and in `busy-start`, which has no empty frame to learn from. But
# `ripples` and `pan` need a high rank: a detailed pattern that *shifts* keeps pointing in new
# directions in pixel space. That is too dear for $B$, so it lands in $F$ as false alarms.
#
# Two more limits show in no single picture. PCP needs the whole video before it can answer for
# the first frame. And if you shuffle the rows of $O$, both norms stay the same, so PCP has no idea
# which pixels are neighbours: a person and the same number of scattered specks are alike to it.
#
# ## Recap
#
# - With frames as columns, a background has low rank and objects are sparse.
# - The truncated SVD fails because squares cannot ignore outliers.
# - PCP replaces two counts by the nuclear norm and the 1-norm. Their proxes are soft thresholds,
#   of singular values and of entries, and ADMM alternates between them.
# - Recovery is exact up to a sharp edge, if no part of the video is both sparse and of low rank.
# - PCP has no term for noise, no notion of neighbours, and no way to stream. The objective of the
#   next lesson adds all three.
#
# Next: [3. The objective](03_objective.ipynb).
