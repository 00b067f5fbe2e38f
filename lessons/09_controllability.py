# %% [markdown]
# # 9. Controllability and salient motion
#
# Can an input steer a system wherever we like? We answer by hand for two states, then by two
# classical tests and a measure, and follow the SC paper from there to a map of the motion that
# matters. Then we look closely at the paper's own setting, and find something that it does not
# mention.
#
# You need lesson 8 and about two hours. A good place for a break is "From modes to a background".

# %%
SOURCE = "ripples"  # or another scene's name, or the path of a video or of a folder of frames

# %%
import numpy as np

import mslab
from mslab import course
from mslab.bench.metrics import Roc
from mslab.course import Exercise, Plot, heatmap, image
from mslab.frames import resize
from mslab.motion import SC, MotionDetector, control, maps
from mslab.motion.texture import identify, reconstruct

whole = course.load(SOURCE, length=140)
part = slice(max(whole.focus - 20, 0), max(whole.focus + 20, 40))  # up to 40 busy frames
clip = course.Clip(whole.name, whole.frames[part], whole.truth[part])
clip

# %% [markdown]
# ## Where we are going
#
# Motion is **salient** if it is consistent, like a walker's, and not if it goes nowhere, like that
# of water or leaves. The SC method needs no training frames. It looks at a *buffer* of the last
# $\tau = 11$ frames, in grey at 128 × 128, and returns an **importance map** from 0 to 1.

# %%
results = list(MotionDetector(SC).run(clip.frames))


# %% tags=["hide"]
# Widget: the importance map
def play(t):
    importance = results[t].map
    lit = clip.frames[t] * (0.15 + 0.85 * np.minimum(1, 3 * importance))[..., None]
    return [
        image(clip.frames[t], f"frame {t}"),
        heatmap(importance, "importance", (0, 1)),
        image(lit, "the frame, lit by the map"),
    ]


course.explore(play, t=clip.slider())

# %% [markdown]
# ## The obvious method fails
#
# Lesson 8 ended on an idea: a dynamic texture suits water and does not suit people. So fit one to
# the buffer, and report what it cannot reconstruct.

# %%
now = max(clip.focus, 10)
buffer = clip.grey[now - 10 : now + 1].astype(float)
fits = {n: identify(buffer, n) for n in (2, 5, 10)}
left_over = {n: buffer[-1] - reconstruct(fit, fit.x[:, -1]) for n, fit in fits.items()}

# %% tags=["hide"]
# Figure: what the texture fails to reconstruct
course.show(
    image(buffer[-1], "the buffer's last frame"),
    *(heatmap(rest, f"left over by {n} states", (-0.3, 0.3)) for n, rest in left_over.items()),
)

# %% [markdown]
# The SVD spends its states on whatever changes most, people included, and with ten states nothing
# is left at all. We need to keep the states that belong to the background and drop the others.
#
# The paper proposes to tell them apart like this. In $x(t+1) = Ax(t) + Bu(t)$, erratic motion is
# the work of the random input $u$, while consistent motion carries on by itself. So *the background
# is the part that the input controls*. Control theory has exact tools for that, and we now build
# them.
#
# ## Steering by hand
#
# For a while, forget that $u$ is noise: it is a lever, and you hold it. Each system below has two
# states and one input, and starts at $x(0) = 0$.
#
# | System | States | $A$ | $B$ |
# |---|---|---|---|
# | a cart that you push | position, speed | $\begin{bmatrix}1&1\\0&1\end{bmatrix}$ | $(0, 1)^T$ |
# | two tanks on one pump; one leaks | levels | $\operatorname{diag}(1, 0.5)$ | $(1, 1)^T$ |
# | twin tanks, which leak alike | levels | $\operatorname{diag}(0.5, 0.5)$ | $(1, 1)^T$ |
# | the second tank has no pipe | levels | $\operatorname{diag}(1, 0.5)$ | $(1, 0)^T$ |
#
# **Predict before you drag:** you have two pushes, $u(0)$ and $u(1)$. Which of the four can you
# steer to the target? Then try each.

# %% tags=["hide"]
# Widget: steer to the target
systems = {
    "cart": ([[1, 1], [0, 1]], [0, 1]),
    "one tank leaks": ([[1, 0], [0, 0.5]], [1, 1]),
    "twin tanks": ([[0.5, 0], [0, 0.5]], [1, 1]),
    "no pipe": ([[1, 0], [0, 0.5]], [1, 0]),
}
pushes, target = np.arange(-6, 7) / 2, np.array([2, 0.5])


def steer(u0, u1, name, reveal):
    A, B = map(np.array, systems[name])
    first = B * u0
    end = A @ first + B * u1
    miss = np.linalg.norm(end - target)
    title = f"x(2) = ({end[0]:g}, {end[1]:g}): " + (f"{miss:.2f} away" if miss else "on target!")
    plot = Plot(title, "$x_1$", "$x_2$", (-4, 4), (-4, 4), equal=True)
    if reveal:
        ends = np.array([A @ B * a + B * b for a in pushes for b in pushes])
        plot.points(*ends.T, "within reach", color=course.GREY, ms=2)
    plot.points(*target, "target", color=course.GREEN, ms=13, alpha=0.6)
    plot.arrow((0, 0), first, "first push", color=course.BLUE)
    plot.arrow(first, A @ first, "drift under A", color=course.GREY, ls=":")
    plot.arrow(A @ first, end, "second push", color=course.RED)
    steps = Plot("the same, step by step", "time", "state", (0, 2.1), (-4, 4))
    for k, (colour, look) in enumerate([(course.PURPLE, "-"), ("black", "--")]):
        steps.line([0, 1, 2], [0, first[k], end[k]], f"$x_{k + 1}$", color=colour, ls=look)
    steps.points([2, 2], target, "targets", color=course.GREEN, ms=9, alpha=0.6)
    return [plot.points(*end, color="black"), steps]


course.explore(
    steer,
    u0=course.slider("first push u(0)", pushes, 1.5),
    u1=course.slider("second push u(1)", pushes, 1),
    name=course.choice("system", systems),
    reveal=course.toggle("show what is within reach", False),
)

# %% [markdown]
# You cannot push the cart's position, yet you can put it anywhere: push its speed, and let $A$
# carry the push over. You *can* pump into both twin tanks, yet their levels will never differ. So
# the answer lies neither in $B$ nor in $A$, but in the two together. After two steps
#
# $$ x(2) = A\,Bu(0) + Bu(1) = \begin{bmatrix} B & AB \end{bmatrix}
# \begin{bmatrix} u(1) \\ u(0) \end{bmatrix}, $$
#
# and every target is within reach exactly if $B$ and $AB$ do not lie on one line.
#
# ## The rank test
#
# The same holds for $n$ states and any number of inputs. By lesson 8's formula, $t$ steps from rest
# lead to $x(t) = \sum_k A^{t-1-k}Bu(k)$, which can be any combination of the columns of
# $B, AB, \dots, A^{t-1}B$. Does patience always buy more? No. By the Cayley-Hamilton theorem, $A$
# satisfies its own characteristic equation, so $A^n$ is a combination of $I, A, \dots, A^{n-1}$.
# Multiplying by $A$ and substituting for $A^n$, again and again, shows the same of every higher
# power. All that can ever be reached is thus the column space of the **controllability matrix**
#
# $$ \zeta = \begin{bmatrix} B & AB & \cdots & A^{n-1}B \end{bmatrix} , $$
#
# which is called the **controllable subspace**. The system is **controllable** if
# $\operatorname{rank}\zeta = n$. We can then go from any start to any goal in $n$ steps, by aiming
# at the goal less the drift $A^nx(0)$.
#
# The paper, which writes $p$ for $n$ here, says that a lower rank leaves some state *variables*
# beyond the input's reach. The twin tanks show that this is not quite so. Both variables move;
# what is out of reach is a *direction*, $x_1 - x_2$.
#
# ### Exercise 9.1: the controllability matrix
#
# Build $\zeta$ from `A`, of shape $(n, n)$, and `B`, of shape $(n, k)$.


# %% tags=["hide"]
# The check for exercise 9.1 (it holds the answer)
def blocks(A, B, powers, power=np.linalg.matrix_power):
    return np.hstack([power(A, k) @ B for k in powers])


stacking = Exercise(
    "9.1",
    control.controllability_matrix,
    inputs=lambda rng: (rng.normal(size=(n := rng.integers(3, 6), n)), rng.normal(size=(n, 2))),
    mistakes={
        "A**k raises each entry to a power. You need the matrix power.": (
            lambda A, B: blocks(A, B, range(len(A)), np.power)
        ),
        "the powers run from 0 to n - 1: the last push has had no time to drift.": (
            lambda A, B: blocks(A, B, range(1, len(A) + 1))
        ),
        "two blocks suffice only for two states. You need n.": lambda A, B: blocks(A, B, range(2)),
    },
)


# %%
def controllability_matrix(A, B):
    # BEGIN SOLUTION
    return np.hstack([np.linalg.matrix_power(A, k) @ B for k in range(len(A))])
    # END SOLUTION


stacking.check(controllability_matrix)

# %% [markdown] tags=["hint"]
# Make a list of $n$ blocks, each `A @` the one before, and join them with `np.hstack`.

# %% [markdown] tags=["solution"]
# The result has $n$ rows and $nk$ columns.

# %% [markdown]
# ## Which mode is out of reach?
#
# The rank says that something is missing, but not what. Recall from lesson 8 that a left
# eigenvector, $f^*A = \lambda f^*$, measures one mode $z = f^*x$, and that
#
# $$ z(t+1) = \lambda z(t) + f^*B\,u(t) . $$
#
# If $f^*B = 0$, that mode is deaf to the input. The **PBH test**, after Popov, Belevitch and
# Hautus, says that this is the only way to fail:
#
# > $\operatorname{rank}\zeta < n$ if and only if some left eigenvector $f$ of $A$ has $f^*B = 0$.
#
# **If.** Then $f^*A^kB = \lambda^kf^*B = 0$ for every $k$. So $f^*\zeta = 0$, and the $n$ rows of
# $\zeta$ are dependent.
#
# **Only if.** Let $N$ be the space of all complex rows $g^*$ with $g^*\zeta = 0$, which is not just
# the zero row, because the rank is short. For such a row $g^*A^kB = 0$ for $k < n$, and by
# Cayley-Hamilton for every $k$. So $(g^*A)A^kB = 0$ too, and $g^*A$ is again in $N$. Thus
# multiplying by $A$ maps $N$ into itself, and a linear map of a complex space into itself has an
# eigenvector $f^*$. Being in $N$, it annihilates the first block of $\zeta$, which is $B$. ∎
#
# The two conditions on $f$ say together that $f^*[\lambda I - A,\ B] = 0$. So the test is often
# put as: $[\lambda I - A,\ B]$ must have rank $n$ at every eigenvalue.
#
# ### Exercise 9.2: hide a mode
#
# On paper. Let $A = \begin{bmatrix} 0.9 & 0.8 \\ 0 & 0.5 \end{bmatrix}$ and
# $B = \begin{bmatrix} 1 \\ b \end{bmatrix}$. For which $b$ is the mode $\lambda = 0.9$ out of
# reach?

# %% tags=["hide"]
# The check for exercise 9.2 (it holds the answer)
hiding = Exercise(
    "9.2",
    -0.5,
    mistakes={
        "that hides the other mode, 0.5, whose left eigenvector is (0, 1).": 0,
        "B must be orthogonal to f, not parallel to it.": 2,
        "check the sign: f*B = 1 + 2b.": 0.5,
    },
    why="Both entries of B are non-zero, and still a mode is deaf.",
)

# %%
b = -0.5  # SOLUTION
hiding.check(b)

# %% [markdown] tags=["hint"]
# Solve $(1, c)\,A = 0.9\,(1, c)$ for $c$. The row stands on the *left* of $A$.

# %% [markdown] tags=["solution"]
# The second entry gives $0.8 + 0.5c = 0.9c$, so $f^* = (1, 2)$, and $f^*B = 1 + 2b$ vanishes at
# $b = -\tfrac12$. As a check, $AB = (0.5, -0.25)^T = 0.5B$, so $\zeta$ has rank 1.

# %% [markdown]
# ## How far out of reach? Tarokh's measure
#
# Both tests answer yes or no, and for matrices that come from data the answer is nearly always
# yes: change one twin tank's 0.5 to 0.5001, and the rank is 2, though it takes enormous pushes to
# part the levels. We want a *degree*. The obvious one is $\|f_i^*B\|$, and equation (2) of the
# paper, due to Tarokh (1992), is that with a factor in front:
#
# $$ m_{ci} = |\delta_i|\,\big[f_i^*BB^Tf_i\big]^{1/2} = |\delta_i|\,\|f_i^*B\|, \qquad
# \delta_i = \prod_{j \ne i}(\lambda_i - \lambda_j) . \tag{2} $$
#
# As printed it has no definite value, since twice an eigenvector is an eigenvector too. And why
# $\delta_i$? One calculation settles both. Let the eigenvalues be distinct, and try to excite mode
# $i$ *alone*. The matrix $A - \lambda_jI$ sends the eigenvector $e_k$ to
# $(\lambda_k - \lambda_j)e_k$, so it wipes out mode $j$. The product
#
# $$ P_i = \prod_{j \ne i}(A - \lambda_jI) $$
#
# therefore wipes out every mode but $i$, which it multiplies by $\delta_i$. Now expand
# $B = \sum_k e_kf_k^*B$ as in lesson 8, where $f_k^*e_k = 1$, and take each $e_k$ of unit length:
#
# $$ P_iB = \delta_i\,e_i\,f_i^*B \quad\Longrightarrow\quad \|P_iB\|_F = |\delta_i|\,\|f_i^*B\|
# = m_{ci} . $$
#
# $P_i$ is a polynomial in $A$ of degree $n - 1$, so $P_iB$ combines $B, AB, \dots, A^{n-1}B$, the
# last with weight 1. For a single input, it is where a sequence of $n$ pushes ends up, of which the
# first is 1. (For a complex mode, allow complex pushes.) So **$m_{ci}$ is what remains of a unit
# push in mode $i$ after the later pushes have cancelled all the other modes.** If another
# eigenvalue is near, cancelling its mode nearly cancels this one too, and $\delta_i$ charges for
# that. $P_i$ is also known as the adjugate of $\lambda_iI - A$.
#
# **Predict before you drag:** here $A = \operatorname{diag}(0.9, \lambda_2)$, and $B$ is a unit
# vector. The shaded patch is all that two pushes of size at most 1 can reach. Find three ways to
# flatten it.


# %% tags=["hide"]
# Widget: the reachable patch and Tarokh's measure
def measure(angle, second):
    A = np.diag([0.9, second])
    B = np.array([[np.cos(np.radians(angle))], [np.sin(np.radians(angle))]]).round(12)
    zeta = control.controllability_matrix(A, B)
    title = f"rank ζ = {control.controllability_rank(A, B)}"
    patch = Plot(title, "$x_1$", "$x_2$", (-2, 2), (-2, 2), equal=True)
    patch.area(*zeta @ [[1, 1, -1, -1], [1, -1, -1, 1]], "within reach", color=course.GREY)
    patch.arrow((0, 0), zeta[:, 0], "B").arrow((0, 0), zeta[:, 1], "AB")
    modes = ["$\\lambda_1$", "$\\lambda_2$"]
    plain = Plot("the obvious measure", "mode", "‖f*B‖", ylim=(0, 1.8))
    tarokh = Plot("Tarokh's measure", "mode", "$m_c$", ylim=(0, 1.8))
    plain.bars(dict(zip(modes, abs(B[:, 0]), strict=True)))
    return [
        patch,
        plain,
        tarokh.bars(dict(zip(modes, control.tarokh_measure(A, B)[1], strict=True))),
    ]


course.explore(
    measure,
    angle=course.slider("angle of B", range(0, 91, 5), 35),
    second=course.slider("λ₂", np.arange(-9, 10) / 10, -0.3),
)

# %% [markdown]
# At 0° and at 90° one mode is deaf, and both measures notice. At $\lambda_2 = 0.9$ we have the twin
# tanks again, and only Tarokh's does. It can also be too gloomy: $A = B = I$ is plainly
# controllable, yet every $\delta_i$ is 0. It agrees with PBH when the eigenvalues are distinct.
#
# ## From modes to a background
#
# Having introduced (2), the paper never uses it. It wants a number for each *state*, not for each
# mode. So it drops $\delta_i$ and the norm, adds up the rows $f_i^TB$, and scales each state by its
# entry of the sum (here $*$ multiplies entry by entry, and the mean is our addition, as in lesson
# 8):
#
# $$ n_c = \sum_i f_i^TB, \qquad x_c(t) = n_c * x(t), \qquad y_c(t) = \bar y + Cx_c(t) . $$
#
# The hope is that background states get $n_c \approx 1$ and the others $n_c \approx 0$, so that the
# **controlled output** $y_c$ shows the water without the walker. Read it as a referee would.
#
# 1. $-f_i$ is as good an eigenvector as $f_i$, and so is any complex multiple. The sum depends on
#    which your library happens to return, and need not even be real.
# 2. $B$ has the units of $x$, so $n_c$ has too. Store the pixels from 0 to 255 rather than from 0
#    to 1, and $x_c$ grows by $255^2$.
# 3. The entries of $f_i^TB$ belong to the columns of $B$, that is, to the *inputs*. They can be
#    matched with states only because our $B$ is square, and another root of $Q$ gives other
#    numbers.
#
# The third cannot be mended: $n_c$ is a heuristic, not a theorem. For the first two we take $f_i$
# of unit length, average the magnitudes, and compare with each state's own standard deviation:
#
# $$ (n_c)_k = \min\Big(1,\ \frac{1}{\operatorname{std}(x_k)} \cdot \frac1n \sum_i
# \big|(f_i^TB)_k\big|\Big) . $$
#
# ### Exercise 9.3: the states' controllability
#
# Implement the mended formula. `A` and `B` have shape $(n, n)$, and `x` has shape $(n, \tau)$.


# %% tags=["hide"]
# The check for exercise 9.3 (it holds the answer)
def variant(A, B, x, pool=lambda rows: abs(rows).mean(axis=0), cap=1):
    return np.minimum(cap, pool(np.linalg.eig(A.T)[1].T @ B) / x.std(axis=1))


weighing = Exercise(
    "9.3",
    control.state_controllability,
    inputs=lambda rng: (
        *rng.normal(size=(2, 4, 4)),
        rng.normal(size=(4, 9)) * np.c_[[6, 4, 2, 0.3]],
    ),
    mistakes={
        "those are the right eigenvectors. The left ones are the eigenvectors of A.T.": (
            lambda A, B, x: variant(A.T, B, x)
        ),
        "take magnitudes before you average, or the phases decide.": (
            lambda A, B, x: variant(A, B, x, lambda rows: abs(rows.mean(axis=0)))
        ),
        "average over the modes i, which are the rows of f.T @ B.": (
            lambda A, B, x: variant(A, B, x, lambda rows: abs(rows).mean(axis=1))
        ),
        "that is the sum over the modes. Divide it by n.": (
            lambda A, B, x: variant(A, B, x, lambda rows: abs(rows).sum(axis=0))
        ),
        "cap the result at 1.": lambda A, B, x: variant(A, B, x, cap=np.inf),
    },
    why="The rest of the lesson now runs your function.",
)


# %%
def state_controllability(A, B, x):
    # BEGIN SOLUTION
    _, f = np.linalg.eig(A.T)
    return np.minimum(1, np.abs(f.T @ B).mean(axis=0) / x.std(axis=1))
    # END SOLUTION


weighing.check(state_controllability)

# %% [markdown] tags=["hint"]
# `np.linalg.eig(M)` returns unit eigenvectors as *columns*. Transpose $f^TA = \lambda f^T$ to see
# which `M` you need.

# %% [markdown] tags=["solution"]
# Row $i$ of `f.T @ B` is $f_i^TB$. Since $B$ is real, using $f^T$ or $f^*$ only conjugates the
# rows, and the magnitudes are the same.

# %% [markdown]
# Here are the package's versions of (2) and $n_c$.

# %%
mslab.explain("SC", 2)

# %% [markdown]
# ## Try the paper's setting
#
# The paper uses **10 states for 11 frames**, the shortest buffer that can fit so many.
#
# **Predict before you drag:** more states fit the buffer better. Will $y_c$ then look more like the
# frame, or less? Raise $n$ step by step to 10. Once there, change the footage.

# %%
weigh = state_controllability if weighing.verdict else weighing.answer


def controlled(frames, n, t=-1):
    texture = identify(frames, n)
    n_c = weigh(texture.A, texture.B, texture.x)
    return texture, n_c, reconstruct(texture, n_c * texture.x[:, t])


# %% tags=["hide"]
# Widget: the controlled output for any number of states
rng = np.random.default_rng(0)
footage = {
    "the buffer": buffer,
    "the buffer, shuffled": rng.permutation(buffer),
    "pure noise": rng.random(buffer.shape),
}


def setting(n, name):
    frames = footage[name]
    texture, n_c, y_c = controlled(frames, n)
    eigenvalues, circle = np.linalg.eigvals(texture.A), np.exp(1j * np.linspace(0, 2 * np.pi, 99))
    plane = Plot("eigenvalues of A", "real", "imaginary", (-1.3, 1.3), (-1.3, 1.3), equal=True)
    plane.line(circle.real, circle.imag, color=course.GREY, lw=0.8)
    plane.points(eigenvalues.real, eigenvalues.imag, ms=6)
    title = f"rank Q = {np.linalg.matrix_rank(texture.B)}, largest $n_c$ = {n_c.max(initial=0):.2f}"
    bars = Plot(title, "state", "$n_c$", ylim=(0, 1))
    bars.bars({str(k): value for k, value in enumerate(np.pad(n_c, (0, 10 - len(n_c))), 1)})
    pictures = [
        image(frames[-1], "the frame y"),
        image(y_c, "the controlled output $y_c$"),
        heatmap(y_c - texture.mean, "$y_c$ less the buffer's mean", (-0.05, 0.05)),
    ]
    return [pictures, [plane, bars]]


course.explore(
    setting, n=course.slider("states n", range(1, 11), 3), name=course.choice("footage", footage)
)

# %% [markdown]
# Stop here until you have seen it. At $n = 10$ two strange things happen, on the clip and on pure
# noise alike. Can you explain either? The exercise is a way in.
#
# ### Exercise 9.4: count the equations
#
# On paper. We fit $n = 7$ states to $\tau = 11$ frames. The pushes are $W = X_1 - AX_0$, and
# $Q = WW^T/(\tau - 1)$ is $7 \times 7$. What is the largest rank that $Q$ can have?

# %% tags=["hide"]
# The check for exercise 9.4 (it holds the answer)
counting = Exercise(
    "9.4",
    3,
    mistakes={
        "that is Q's size. But least squares leaves each row of W orthogonal to all of X0's.": 7,
        "11 frames make only 10 transitions.": 4,
        "that is the number of transitions. How many dimensions does fitting A use up?": 10,
    },
    why="Check it in the widget, and then put n = 10.",
)

# %%
largest_rank = 11 - 1 - 7  # SOLUTION
counting.check(largest_rank)

# %% [markdown] tags=["hint"]
# Lesson 8 showed that $WX_0^T = 0$. In which space do the rows of $W$ and of $X_0$ live?

# %% [markdown] tags=["solution"]
# The rows live in $\mathbb R^{10}$. Those of $X_0$ span 7 dimensions, and those of $W$ are
# orthogonal to them, which leaves 3.

# %% [markdown]
# ## The paper's setting is degenerate
#
# **Claim.** Fit $n$ states to $\tau$ frames whose deviations from their mean span at least $n$
# dimensions. Then $\operatorname{rank} Q \le \tau - 1 - n$. For $n = \tau - 1$, whatever the frames
# show, $B = 0$, $y_c$ is the mean of the buffer, and the eigenvalues of $A$ are the $\tau$-th roots
# of unity other than 1.
#
# **The states sum to zero.** We subtracted the mean, and $x(t) = C^T(y(t) - \bar y)$, so
# $x(1) + \dots + x(\tau) = 0$. The last state is thus a combination of the others, and dropping it
# loses no rank: $X_0$ has the rank of $X = \Sigma_nV_n^T$, which is $n$.
#
# **No room is left for pushes.** The rows of $X_0$ span $n$ dimensions of $\mathbb R^{\tau-1}$. By
# $WX_0^T = 0$, the rows of $W$ lie in the remaining $\tau - 1 - n$, and $Q$ has the rank of $W$.
# For $n = \tau - 1$ this means $W = 0$. It is like drawing a line through two points: at $n = 10$,
# $A$ has 100 entries to match 100 numbers. So $Q = 0$, and every root $B$ of $Q$ is 0.
#
# **Nothing is controllable.** With $B = 0$ we get $\zeta = 0$, $m_{ci} = 0$ and $n_c = 0$, by the
# printed formula as much as by ours. Hence $x_c = 0$ and $y_c = \bar y$.
#
# **$A$ plays the buffer in a loop.** Since $W = 0$, we have $Ax(t) = x(t+1)$ for every $t < \tau$.
# And for the last state,
#
# $$ Ax(\tau) = -A\big(x(1) + \dots + x(\tau - 1)\big) = -\big(x(2) + \dots + x(\tau)\big) = x(1).
# $$
#
# So $I + A + \dots + A^{\tau-1}$ sends each state to the sum of all states, which is 0. The states
# span $\mathbb R^n$, so this matrix is 0. No non-zero polynomial of lower degree vanishes at $A$,
# because $x(1), Ax(1), \dots, A^{\tau-2}x(1)$ are the independent columns of $X_0$. The
# characteristic polynomial also vanishes at $A$, and also begins with $\lambda^{\tau-1}$. The
# difference of the two has lower degree, so it is zero, and the characteristic polynomial is
# $1 + \lambda + \dots + \lambda^{\tau-1} = (\lambda^\tau - 1)/(\lambda - 1)$. ∎
#
# That is also the ring of eigenvalues that you saw in lesson 8. It says nothing about the video.
# (A clip that repeats frames can escape the claim, since its buffer spans fewer than ten
# dimensions. Its $B$ then describes the stutter.)
#
# How could anyone miss this? Because a computer does not return 0. Here is the fit on random
# frames, written the plain way:

# %%
Y = np.random.default_rng(0).random((400, 11))
_, sigma, Vt = np.linalg.svd(Y - Y.mean(axis=1, keepdims=True), full_matrices=False)
X = sigma[:10, None] * Vt[:10]
A = X[:, 1:] @ np.linalg.pinv(X[:, :-1])
W = X[:, 1:] - A @ X[:, :-1]
B = W / np.sqrt(10)  # one root of Q
print(f"largest state {abs(X).max():.1f}, largest entry of B {abs(B).max():.0e}")
zeta = control.controllability_matrix(A, B)
print("rank of the controllability matrix:", np.linalg.matrix_rank(zeta))

# %% [markdown]
# Fully controllable, says the rank test, of an input that is made of rounding errors. Scale $n_c$
# to a peak of 1, as one does with maps, and those errors become weights that look perfectly
# sensible. The package compares $W$ with the size of the states, and sets such a $B$ to exactly 0.
#
# To be fair, the paper never says what its $B$ is. Our claim holds for the fit that it cites, with
# $BB^T = Q$. Its authors may have done something else, such as taking $B = I$. But then every
# system is controllable, and at this setting the eigenvalues would still know nothing of the video.
#
# Would fewer states rescue the idea? The widget gives two reasons for doubt. On the generated scene
# $n_c$ stays far below 1. By lesson 8, a stable mode's $\|f^*B\|$ is about $\sqrt{1 - |\lambda|^2}$
# times its standard deviation, which is small for *any* motion that $A$ predicts well, the water's
# included. And each state is a picture of the *whole* frame, so $y_c - \bar y$ brings back the
# walker together with the waves. We shall measure it below.
#
# ## The maps
#
# Yet the map at the top of this page worked. The rest of the method explains why. The **distance
# map** is what $y_c$ fails to explain:
#
# $$ D_p = (y - y_c)^2 . $$
#
# With $y_c = \bar y$, this is background subtraction against the mean of 11 frames. It serves for a
# still camera. But if the camera *follows* somebody, the whole background moves, and the person
# hardly does. Then $\bar y$ is like a long exposure: the person is sharp in it, and the rest is
# smeared.
#
# The **sharpness map** $S_p$ looks for that, by a neat trick: *blurring changes a sharp picture,
# but hardly one that is blurred already.* Take a step of height $h$. Its one difference between
# neighbours is $h$, and after a blur over 9 pixels the differences are $h/9$, so $8h/9$ is lost. On
# a long ramp, the blur changes no difference at all. So, with $\Delta$ for the difference between
# neighbours,
#
# $$ S_p = \text{the average over } 8 \times 8 \text{ pixels of } \sum_{\text{both axes}}
# \max\big(0,\ |\Delta y_c| - |\Delta \operatorname{blur}(y_c)|\big) . $$
#
# The importance $I_p$ is the product of the two maps, each scaled to a peak of 1. The package then
# smooths it with a Gaussian of $\sigma = 3.5$ pixels. The paper mentions no smoothing, but we could
# not come near its scores without.

# %%
mslab.explain(maps.distance_map, maps.sharpness_map, maps.importance_map)

# %% [markdown]
# **Predict before you drag:** with a still camera, what is sharpest in the mean of the buffer? Is
# that what we are looking for? Compare the tracking shot, which we make by sliding each frame of a
# generated scene so that its walker stays in the middle.

# %% tags=["hide"]
# Widget: the three maps
street = course.load("stop", start=80, length=28)
places = [np.nonzero(truth == 1)[1].mean() for truth in street.truth]
shifts = np.rint(80 - np.polyval(np.polyfit(range(28), places, 1), range(28))).astype(int)
tracking = course.Clip(
    "a tracking shot",
    np.array([np.roll(frame, k, axis=1) for frame, k in zip(street.frames, shifts, strict=True)]),
    [np.roll(truth, k, axis=1) for truth, k in zip(street.truth, shifts, strict=True)],
)
shots = {"the clip": results[now], tracking.name: [*MotionDetector(SC).run(tracking.frames)][20]}


def three_maps(name, sigma):
    result = shots[name]
    stages = {
        "distance $D_p$": maps.normalise(result.distance),
        "sharpness $S_p$": maps.normalise(result.sharpness),
        "importance $I_p$": maps.importance_map(result.distance, result.sharpness, sigma=sigma),
    }
    pictures = {"the frame y": result.y, "$y_c$, the mean of the buffer": result.y_c}
    return [
        [image(resize(values, result.size), title) for title, values in pictures.items()],
        [heatmap(resize(values, result.size), title, (0, 1)) for title, values in stages.items()],
    ]


course.explore(
    three_maps,
    name=course.choice("footage", shots),
    sigma=course.slider("smoothing σ", np.arange(17) / 2, 3.5),
)

# %% [markdown]
# On the generated scene, with its still camera, the sharpest things are the windows, and $S_p$ is
# no help in finding people. In the tracking shot the walker's body is sharp, but it hardly differs
# from the mean, so $D_p$ is weak there, and of the walker only the swinging legs pass both tests.
# (Horizontal edges also stay sharp, since the smear runs along them.) A product needs *both*
# factors to be large. It is a compromise between the two kinds of footage, and ideal for neither.
#
# ## Scoring a map: ROC and EER
#
# A map becomes a mask once we choose a threshold $\theta$. To judge the map alone, we try every
# threshold, and record two rates from lesson 1's counts ($TN$ counts the background left alone):
#
# $$ \text{false alarm rate} = \frac{FP}{FP + TN}, \qquad
# \text{hit rate} = \frac{TP}{TP + FN} = 1 - \text{miss rate} . $$
#
# As $\theta$ falls, both rise from 0 to 1 and trace the **ROC curve** (receiver operating
# characteristic). A map that guesses reports the same share of both classes, and so runs along the
# diagonal. A perfect one passes through the top left corner. The false alarm rate rises while the
# miss rate falls, so they meet, and their common value is the **equal error rate**, EER: 0 is
# perfect, and 50% is guessing.
#
# ### Exercise 9.5: what does an EER promise?
#
# On paper. A map has an EER of 10%, about what the paper reports, and objects cover 4% of the
# pixels. At the threshold of equal errors, what share of the reported pixels belongs to an object?

# %% tags=["hide"]
# The check for exercise 9.5 (it holds the answer)
promise = Exercise(
    "9.5",
    3 / 11,
    mistakes={
        "that is the recall. The question asks for the precision.": 0.9,
        "that is hits over false alarms. Divide by all that is reported.": 0.375,
        "that is the share of false alarms among the reported pixels.": 8 / 11,
    },
    tolerance=0.02,
    why="Nearly three reported pixels in four are false alarms.",
)

# %%
share = 0.9 * 0.04 / (0.9 * 0.04 + 0.1 * 0.96)  # SOLUTION
promise.check(share)

# %% [markdown] tags=["hint"]
# Take 1,000 pixels. How many are objects? How many of each class are reported? Answer with a number
# between 0 and 1.

# %% [markdown] tags=["solution"]
# Of 40 object pixels, 36 are reported; of 960 others, 96. The precision is $36/132 \approx 0.27$,
# and $F_1 \approx 0.42$. The two papers' scores cannot be compared: EER is lenient with a halo
# round a small object.


# %%
def roc_of(scene, outputs):
    """One curve, pooled over the labelled frames."""
    roc = Roc()
    for t in scene.labelled:
        roc.add(outputs[t].map, scene.truth[t])
    return roc


roc = roc_of(clip, results)

# %% tags=["hide"]
# Widget: a threshold is a point on the ROC curve
curve = [rates[:: len(rates) // 500 + 1] for rates in roc.curve()]


def threshold(theta, t):
    mask = clip.alarms(results[t].map > theta, t, f"importance > {theta:.3f}")
    if np.isnan(roc.eer):
        return [mask, "Without ground truth there is no ROC curve."]
    above = int(theta * (len(roc.still) - 1)) + 1
    alarms, hits = (counts[above:].sum() / counts.sum() for counts in (roc.still, roc.moving))
    title = f"false alarms {alarms:.0%}, misses {1 - hits:.0%}; EER {roc.eer:.1%}"
    plot = Plot(title, "false alarm rate", "hit rate", (0, 1), (0, 1.02), equal=True)
    plot.line(*curve, "ROC").line([0, 1], [1, 0], "equal errors", color=course.GREY, ls=":")
    return [mask, plot.points(alarms, hits, "this threshold", color=course.RED, ms=8)]


course.explore(
    threshold,
    theta=course.slider("threshold θ", np.geomspace(0.002, 0.9, 40), 0.2),
    t=clip.slider(),
)

# %% [markdown]
# Change $\theta$ until the point lies on the dotted line, and look at the mask that the EER
# describes.
#
# Now we can ask what each part of the method is worth. We swap one part at a time, and include a
# baseline that knows no control theory at all: it takes the buffer's mean for $y_c$.


# %%
def with_states(n):
    return SC.replace(background=lambda view: controlled(view.Y, n, view.t)[2])


variants = {
    "10 states": with_states(10),
    "the mean": SC.replace(background=lambda view: np.mean(view.Y, axis=0)),
    "8 states": with_states(8),
    "5 states": with_states(5),
    "3 states": with_states(3),
    "σ = 0": SC.replace(sigma=0),
    "$D_p$ alone": SC.without("sharpness"),
    "$S_p$ alone": SC.without("distance"),
}


def eers(scene):
    runs = {name: MotionDetector(method).run(scene.frames) for name, method in variants.items()}
    return {name: 100 * roc_of(scene, list(run)).eer for name, run in runs.items()}


scores = {scene.name: eers(scene) for scene in (clip, tracking) if scene.labelled}


# %% tags=["hide"]
# Figure: the ablation
def ablation(name, heights):
    plot = Plot(f"{name} (lower is better)", "", "EER in %", ylim=(0, 80)).bars(heights)
    for k, height in enumerate(heights.values()):
        plot.text(k, min(height, 72) + 2, f"{height:.1f}", ha="center")
    return [plot.hline(50)]


course.show(*(ablation(name, h) for name, h in scores.items() if np.isfinite(h["the mean"])))

# %% [markdown]
# The first two bars are equal, as we proved, unless your clip repeats frames. The next three use a
# $Q$ that is not zero, and on the generated scenes they move the score by less than a point, for
# better in one and for worse in the other. Smoothing helps in both. Sharpness does harm with the
# still camera, and good in the tracking shot. Two short clips prove little, but the 18 real clips
# of the paper's benchmark say the same about controllability: see `docs/results.md` in the project.
# As we read it, the method works, but not for the reason in its title.
#
# ## Where it breaks
#
# ### Exercise 9.6: predict a failure
#
# Salient motion was defined as *consistent* motion. We keep the last frame of a buffer and shuffle
# the ten before it, so that the walker jumps about at random. At the paper's setting, what happens
# to the map of the last frame?
#
# - `"a"`: The walker fades, because the motion is no longer consistent.
# - `"b"`: The water brightens, because $A$ no longer fits it.
# - `"c"`: Nothing at all.

# %% tags=["hide"]
# The check for exercise 9.6 (it holds the answer)
shuffling = Exercise(
    "9.6",
    "c",
    mistakes={
        "that is what the definition asks for. But what is y_c at this setting?": "a",
        "ten states fit any eleven frames exactly, in any order.": "b",
    },
    why="Tick the box below.",
)

# %%
choice = "c"  # SOLUTION
shuffling.check(choice)

# %% [markdown] tags=["hint"]
# Write $D_p$ and $S_p$ in terms of the frames alone.

# %% [markdown] tags=["solution"]
# Both maps depend only on the last frame and the mean, and a mean does not care about order. At
# this setting the method cannot see consistency, or even the direction of time.

# %% tags=["hide"]
# Widget: hard buffers
cases = {
    "people and leaves": ("foliage", 112),
    "water, and nobody": ("ripples", 20),
    "somebody who has stopped": ("stop", 125),
    "a panning camera": ("pan", 112),
}
hard = {name: course.load(s, start=t, length=12).frames[1:] for name, (s, t) in cases.items()}


def failures(name, shuffle):
    order = [3, 8, 0, 6, 2, 9, 4, 1, 7, 5, 10] if shuffle else range(11)
    frames = hard[name][list(order)]
    *_, result = MotionDetector(SC).run(frames)
    return [
        image(frames[-2], "the frame before"),
        image(frames[-1], "the last frame"),
        heatmap(result.map, "its importance", (0, 1)),
    ]


course.explore(
    failures,
    name=course.choice("scene", hard),
    shuffle=course.toggle("shuffle the buffer", False),
    solves=True,
)

# %% [markdown]
# What the map really measures is *contrast with the recent mean, in a sharp neighbourhood*. So
# leaves against a bright sky can rival a person, and window frames light up when the camera
# pans. Somebody who stops has joined the mean after 11 frames. And since each map is scaled to a
# peak of 1, something is always salient, even if it is only water or the sensor's noise.
#
# The package's own method, `mslab.motion.DEFAULT`, drops the controllability step and adds cues
# against several of these faults. Put it in `variants` above and see.
#
# ## Recap
#
# - The input reaches the column space of $\zeta = [B, AB, \dots, A^{n-1}B]$. A mode is out of reach
#   exactly if $f^*B = 0$, and Tarokh's measure (2) says how nearly so.
# - The paper's $n_c$ is a heuristic, which needs mending before it has a definite value.
# - Ten states fit eleven frames exactly. Then $B = 0$, and $y_c$ is the buffer's mean.
# - The map is the squared distance from that mean, times the mean's sharpness, smoothed. EER scores
#   it without fixing a threshold, and is lenient with false alarms.
# - Count the unknowns against the equations, try a method on noise, and always run the baseline
#   that leaves the clever step out.
#
# Next: [10. Your own term](10_your_own_term.ipynb).
