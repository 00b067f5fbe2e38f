# %% [markdown]
# # 8. Dynamic textures
#
# Water, smoke and leaves never repeat themselves, yet they always look the same. We model such a
# video as a small linear system shaken by noise, fit it with one SVD and one least-squares
# problem, read its eigenvalues, and let it dream up frames that were never filmed.
#
# You need the SVD as in lesson 2, eigenvalues, a little about complex numbers, and about 90
# minutes. Lessons 3 to 7 are not needed.

# %%
SOURCE = "ripples"  # or "foliage", or a steady video of water, smoke or trees with nobody in it

# %%
import numpy as np

import mslab
from mslab import course
from mslab.course import Exercise, Plot, heatmap, image
from mslab.motion.texture import identify, noise_root, reconstruct, synthesise

clip = course.load(SOURCE, length=60)  # in these two scenes, nobody enters before frame 60
clip

# %% [markdown]
# ## Where we are going
#
# We now turn to the second paper, *Salient motion detection through state controllability* (**SC**)
# by Muthuswamy and Rajan. It stands on the **dynamic texture** of Doretto, Chiuso, Wu and Soatto
# (2003), which is today's subject. The letters change with the paper: there are now $m$ pixels,
# $\tau$ frames and $n$ *states*, $y$ is a frame, and $B$ is no longer a background.

# %%
video = clip.grey.astype(float)
tau = len(video)
n = tau // 3
texture = identify(video, states=n)
dreamt = synthesise(texture, count=tau)

# %% tags=["hide"]
# Widget: a filmed video and a synthetic one
column = int(video.var(axis=0).sum(axis=0).argmax())
swing = max(round(4 * float(video.std(axis=0)[:, column].mean()), 2), 0.01)


def history(frames, title):
    """The busiest column of pixels, less its mean, with time running to the right."""
    values = (frames[:, :, column] - texture.mean[:, column]).T[::-1]
    plot = Plot(title, "frame", "height in pixels")
    return plot.cells(range(len(frames)), range(len(values)), values, (-swing, swing))


def play(t):
    return [
        [image(video[t], f"filmed frame {t}"), image(dreamt[t], f"synthetic frame {t}")],
        [history(v, f"column {column}, less its mean").vline(t) for v in (video, dreamt)],
    ]


course.explore(play, t=course.slider("frame", range(tau), tau // 6))

# %% [markdown]
# Hold an arrow key on the slider. The frames on the right begin where the clip ends, and each is
# made from the one before by updating a handful of numbers: 20, for a clip of 60 frames. A still
# picture cannot show motion, so the lower panels follow one column of pixels through time. A wave
# that travels along the column draws a slanted stripe. The synthetic water is a little calmer than
# the filmed; we shall see why.
#
# ## The obvious models fail
#
# A *texture* is something whose details are random and whose statistics are fixed. So why not
# measure the statistics, and draw from them? Here are two attempts.
#
# 1. Give each pixel its own mean and variance, and draw the pixels independently. This is the
#    model behind lesson 1's background subtraction, with a threshold for each pixel.
# 2. Respect the way in which pixels vary *together*: add a random mixture of the filmed frames'
#    deviations to the mean. This draws from the background subspace of lesson 2.
#
# **Predict before you look:** which of them could fool you in a still frame? And in a film?

# %%
rng = np.random.default_rng(0)
mean = video.mean(axis=0)
pixel_noise = mean + video.std(axis=0) * rng.normal(size=video.shape)
frame_noise = mean + np.tensordot(rng.normal(size=(tau, tau)), video - mean, 1) / np.sqrt(tau)

# %% tags=["hide"]
# Widget: two models without dynamics
attempts = {"filmed": video, "1. random pixels": pixel_noise, "2. random frames": frame_noise}


def without_dynamics(t):
    return [
        [image(frames[t], name) for name, frames in attempts.items()],
        [history(frames, f"column {column}").vline(t) for frames in attempts.values()],
    ]


course.explore(without_dynamics, t=course.slider("frame", range(tau), tau // 6))

# %% [markdown]
# The first is television static. The second makes fair stills, but played as a film it flickers,
# and the slanted stripes are gone. Shuffling the clip would change neither model, so neither can
# know what follows what. We need a model with a *memory*.
#
# ## A primer on state space
#
# Start with the simplest water there is, one travelling wave, of length $2\pi/k$ and period
# $2\pi/\omega$. At position $p$ and time $t$, the rule for the cosine of a difference gives
#
# $$ y_p(t) = \cos(kp - \omega t) = \cos(kp)\,\underbrace{\cos \omega t}_{x_1(t)}
# + \sin(kp)\,\underbrace{\sin \omega t}_{x_2(t)} . $$
#
# However many pixels there are, each frame is a mixture of **two fixed pictures**, $\cos kp$ and
# $\sin kp$. Make them the columns of a matrix $C$, and $y(t) = Cx(t)$. The two weights run round a
# circle, so one step in time is a rotation:
#
# $$ x(t+1) = Ax(t), \qquad A = \begin{bmatrix} \cos\omega & -\sin\omega \\
# \sin\omega & \cos\omega \end{bmatrix} . $$
#
# The vector $x(t)$ is called the **state**: all that you need to know of the past in order to
# continue. One number would not do, for $x_1$ alone does not say whether it is rising or falling.
# Notice the division of labour. $C$ knows what things *look* like, and $A$ knows how they *move*.
#
# Real waves also die down, and the wind raises new ones. So we allow any matrix $A$, and add an
# **input** $u(t)$, which enters through a matrix $B$:
#
# $$ x(t+1) = Ax(t) + Bu(t) . $$
#
# Substitute this into itself: $x(2) = A^2x(0) + ABu(0) + Bu(1)$, and in general
#
# $$ x(t) = A^t x(0) + \sum_{k=0}^{t-1} A^{t-1-k} B\,u(k) . $$
#
# The present is the echo of the start, plus the echo of every push since.
#
# ### Modes
#
# Powers of a matrix call for eigenvalues. Suppose that $A$ has $n$ independent eigenvectors $e_i$,
# the columns of $E$, so that $AE = E\Lambda$ with $\Lambda = \operatorname{diag}(\lambda_i)$. Then
# also $E^{-1}A = \Lambda E^{-1}$. Write $f_i^*$ for row $i$ of $E^{-1}$, where the star means the
# conjugate transpose. These rows are the **left eigenvectors**: $f_i^* A = \lambda_i f_i^*$. From
# $EE^{-1} = I$ we get
#
# $$ x = \sum_i e_i z_i \quad\text{with}\quad z_i = f_i^* x . $$
#
# So $e_i$ is what **mode** $i$ looks like, and $f_i$ measures how much of it is present. Multiply
# the state equation by $f_i^*$, and it falls apart into $n$ equations for single numbers:
#
# $$ z_i(t+1) = \lambda_i z_i(t) + f_i^* B\,u(t) . $$
#
# Write $\lambda = r\,\mathrm e^{\mathrm i\omega}$. Without input,
# $z(t) = r^t \mathrm e^{\mathrm i\omega t} z(0)$. Hence **the angle of an eigenvalue is a
# frequency, and its radius is a memory**: the mode turns once in $2\pi/\omega$ frames, dies out if
# $r < 1$, and explodes if $r > 1$. For a real $A$, complex eigenvalues come in conjugate pairs, and
# each pair makes one real oscillation.
#
# **Predict before you drag:** with no noise, what path does the state take for $r$ just below 1?
# Will it still come to rest once you add noise?


# %%
def simulate(A, B, start, count):
    """The states (n, count) from `start` on, driven by standard normal noise."""
    x = [start]
    for u in np.random.default_rng(1).normal(size=(count - 1, B.shape[1])):
        x.append(A @ x[-1] + B @ u)
    return np.transpose(x)


# %% tags=["hide"]
# Widget: one wave as a system of two states
def eigenvalue_plot(eigenvalues, title, **style):
    plot = Plot(title, "real part", "imaginary part", (-1.2, 1.2), (-1.2, 1.2), equal=True)
    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 100))
    plot.line(circle.real, circle.imag, color=course.GREY, lw=0.8)
    return plot.points(eigenvalues.real, eigenvalues.imag, **style)


def one_wave(r, omega, noise):
    A = r * np.array([[np.cos(omega), -np.sin(omega)], [np.sin(omega), np.cos(omega)]])
    x, p = simulate(A, noise * np.eye(2), [1, 0], 80), np.arange(60)
    C = np.c_[np.cos(0.3 * p), np.sin(0.3 * p)]
    path = Plot("the state", "$x_1$", "$x_2$", (-2, 2), (-2, 2), equal=True)
    path.line(*x, lw=1).points(1, 0, "start", color=course.RED, ms=7)
    wave = Plot("the output y = Cx", "frame", "position p").cells(range(80), p, C @ x, (-1.5, 1.5))
    return [eigenvalue_plot(np.linalg.eigvals(A), "eigenvalues of A", ms=7), path, wave]


course.explore(
    one_wave,
    r=course.slider("radius r", np.arange(70, 104) / 100, 0.97),
    omega=course.slider("angle ω", np.arange(32) / 20, 0.3),
    noise=course.slider("noise", np.arange(7) / 20, 0),
)

# %% [markdown]
# A spiral into the origin; and with noise, a wave that goes on for ever without repeating. We can
# say how large it will be. Let the entries of $u(t)$ be independent, with mean 0 and variance 1.
# The new push is independent of the state, so their variances add ($\mathbb E$ is the mean):
#
# $$ \mathbb E|z(t+1)|^2 = |\lambda|^2\, \mathbb E|z(t)|^2 + \|f^*B\|^2 . $$
#
# If $|\lambda| < 1$ this settles where both sides agree, at
#
# $$ \mathbb E|z|^2 = \frac{\|f^*B\|^2}{1 - |\lambda|^2} . $$
#
# Random details and fixed statistics: that is a texture. Keep an eye on $\|f^*B\|$, the strength
# with which the input reaches a mode. The next lesson is about little else.
#
# ### Exercise 8.1: read a matrix
#
# On paper. A wave follows $x(t+1) = Ax(t)$ with
# $A = \begin{bmatrix} 0 & 1 \\ -0.81 & 0.9 \end{bmatrix}$. How many frames does one oscillation
# take, and by what factor does the amplitude shrink in each frame? Give `(period, factor)`.

# %% tags=["hide"]
# The check for exercise 8.1 (it holds the answer)
reading = Exercise(
    "8.1",
    (6, 0.9),
    mistakes={
        "the determinant is the product of both eigenvalues, so it is r squared.": (6, 0.81),
        "that is the angle ω, in radians a frame. The period is 2π / ω.": (np.pi / 3, 0.9),
        "after 3 frames the state has turned by only half a circle.": (3, 0.9),
        "the factor is the modulus of λ, not its real part.": (6, 0.45),
    },
    tolerance=0.01,
    why="This A does not look like a rotation, but in another basis it is one, times 0.9.",
)

# %%
period_and_factor = (6, 0.9)  # SOLUTION
reading.check(period_and_factor)

# %% [markdown] tags=["hint"]
# The determinant is the product of the eigenvalues, and the trace is their sum. Write them as
# $r\,\mathrm e^{\pm\mathrm i\omega}$.

# %% [markdown] tags=["solution"]
# The determinant gives $r^2 = 0.81$, so $r = 0.9$. The trace gives $2r\cos\omega = 0.9$, so
# $\cos\omega = \tfrac12$ and $\omega = \pi/3$. The period is $2\pi/\omega = 6$.

# %% [markdown]
# ## The model
#
# Let a frame be a mixture of $n$ pictures rather than two, and add noise $v$ to the pixels. This is
# equation (1) of the SC paper, as printed:
#
# $$ \begin{aligned} x(t+1) &= Ax(t) + Bu(t), & u(t) &\sim \mathcal N(0, Q), \\
# y(t) &= Cx(t) + Dv(t), & v(t) &\sim \mathcal N(0, R). \end{aligned} \tag{1} $$
#
# $\mathcal N(0, Q)$ is Gaussian noise of mean 0 and covariance $Q$. The two noises differ in kind.
# A push $u$ changes the state, so it is remembered. An error $v$ spoils one frame and is
# forgotten. Three things must be settled before we can compute.
#
# - **The mean is missing.** A stable system driven by noise swings about zero, and pixels do not.
#   Without a mean, one state must be spent on holding the still scene. We use
#   $y = \bar y + Cx + v$, where $\bar y$ is the mean frame.
# - **The paper never says what $B$ and $D$ are**, and no video can tell. Only the products $Bu$ and
#   $Dv$ have any effect: double $B$, quarter $Q$, and nothing changes. We take $D = I$, give $u$
#   the covariance $I$, and from now on call $Q$ the covariance of the whole push $Bu$. So
#   $Q = BB^T$.
# - **The states are not unique.** For any invertible $T$, the state $Tx$ with the matrices
#   $TAT^{-1}$, $TB$ and $CT^{-1}$ makes the very same video. We may therefore choose a handy
#   basis. But a single state then has no meaning of its own, while the eigenvalues do, since
#   $TAT^{-1}$ has those of $A$.
#
# ## Fitting it
#
# $C$, $x$ and $A$ are all unknown and multiply each other, so the best joint fit is a hard
# problem. Doretto's shortcut is to take the two lines of (1) one at a time.
#
# ### Step 1: the look
#
# Forget the dynamics. Put the frames, less their mean, in the columns of $Y$ ($m \times \tau$),
# and the states in those of $X$ ($n \times \tau$). We want the least $\|Y - CX\|_F^2$. A product
# $CX$ is just a matrix of rank at most $n$, so by Eckart-Young the answer is the truncated SVD:
#
# $$ Y \approx U_n \Sigma_n V_n^T, \qquad C = U_n, \qquad X = \Sigma_n V_n^T . $$
#
# Giving $\Sigma_n$ to $X$ is our choice of basis. It makes $C^TC = I$, so that the state of any
# frame is simply $C^T(y - \bar y)$.

# %%
Y = (video - mean).reshape(tau, -1).T
U, sigma, Vt = np.linalg.svd(Y, full_matrices=False)
C, X = U[:, :n], sigma[:n, None] * Vt[:n]


# %% tags=["hide"]
# Widget: each state's picture, and its weight over time
def one_state(k):
    spectrum = Plot("singular values of Y", "k", "$\\sigma_k$", (0, tau))
    spectrum.points(range(1, tau + 1), sigma, color=course.GREY, ms=3).points(k, sigma[k - 1], ms=7)
    weight = Plot("its weight, and the next state's", "frame", "state / σ", (0, tau), (-0.5, 0.5))
    weight.line(range(tau), Vt[k - 1], "state k").line(range(tau), Vt[k], "state k + 1", ls="--")
    look = U[:, k - 1].reshape(clip.size)
    return [spectrum, heatmap(look / abs(look).max(), f"the picture of state {k}", (-1, 1)), weight]


course.explore(one_state, k=course.slider("state k", range(1, tau - 1)))

# %% [markdown]
# Nobody told the SVD about waves. Yet on the generated water the first states come in pairs: two
# similar singular values, and two weights that oscillate about a quarter of a period apart, like
# our $\cos\omega t$ and $\sin\omega t$. But the swings swell and fade, a sign that each state still
# mixes several waves. Far down the list, the pictures are only grain.
#
# ### Step 2: the motion
#
# Now treat the states as known. Let $X_0$ hold all the columns of $X$ but the last, and $X_1$ all
# but the first, so that each column of $X_1$ is the successor of the same column of $X_0$. The
# $\tau - 1$ transitions read $X_1 = AX_0 + W$, where $W$ holds the pushes. We choose the $A$ that
# needs the smallest pushes. Change $A$ by $\Delta$, and expand:
#
# $$ \|W - \Delta X_0\|_F^2 = \|W\|_F^2 - 2\,\langle WX_0^T, \Delta\rangle + \|\Delta X_0\|_F^2 . $$
#
# If $WX_0^T \ne 0$, a small $\Delta$ in that direction lowers the cost. If $WX_0^T = 0$, no
# $\Delta$ can. So at the minimum **the pushes are uncorrelated with the states that they push**:
#
# $$ (X_1 - AX_0)X_0^T = 0 \quad\Longrightarrow\quad A = X_1X_0^T(X_0X_0^T)^{-1} = X_1X_0^+ , $$
#
# where $X_0^+$ is the pseudo-inverse.
#
# ### Exercise 8.2: fit the dynamics
#
# Given the states `X`, of shape $(n, \tau)$, return `A` and the pushes `W`.


# %% tags=["hide"]
# The check for exercise 8.2 (it holds the answer)
def regression(before, after, solve=lambda a, b: np.linalg.lstsq(a.T, b.T, rcond=None)[0].T):
    A = solve(before, after)
    return A, after - A @ before


dynamics = Exercise(
    "8.2",
    lambda X: regression(X[:, :-1], X[:, 1:]),
    inputs=lambda rng: (rng.normal(size=(rng.integers(2, 5), 9)),),
    mistakes={
        "your A runs time backwards: it predicts each state from the next.": (
            lambda X: regression(X[:, 1:], X[:, :-1])
        ),
        "that is the transpose of A, which is what lstsq returns for states in rows.": (
            lambda X: regression(X[:, :-1], X[:, 1:], lambda a, b: (b @ np.linalg.pinv(a)).T)
        ),
        "the rows of X0 are not orthonormal, so its transpose is not its pseudo-inverse.": (
            lambda X: regression(X[:, :-1], X[:, 1:], lambda a, b: b @ a.T)
        ),
        "the last frame has no successor. Do not wrap round to the first.": (
            lambda X: regression(X, np.roll(X, -1, axis=1))
        ),
    },
)


# %%
def fit_dynamics(X):
    # BEGIN SOLUTION
    X0, X1 = X[:, :-1], X[:, 1:]
    A = X1 @ np.linalg.pinv(X0)
    return A, X1 - A @ X0
    # END SOLUTION


dynamics.check(fit_dynamics)

# %% [markdown] tags=["hint"]
# Time runs along axis 1. `np.linalg.pinv` is the pseudo-inverse, and `W` has $\tau - 1$ columns.

# %% [markdown] tags=["solution"]
# `pinv` is safer than inverting $X_0X_0^T$, whose condition number is the square of $X_0$'s.

# %% [markdown]
# ### Step 3: the noise
#
# What the two fits leave over is our sample of the two noises. $R$ comes from $Y - CX$; it would
# have $m^2$ entries, so we keep only its diagonal, one variance for each pixel. For the pushes,
#
# $$ Q = \frac{WW^T}{\tau - 1} . $$
#
# If $u$ has covariance $I$, then $Bu$ has covariance $B\,\mathbb E[uu^T]B^T = BB^T$. So we need a
# $B$ with $BB^T = Q$. There are many, since $B$ times any orthogonal matrix serves as well. The
# usual pick, Cholesky's, fails when $Q$ is singular, and ours often will be. We take the
# **symmetric root**: if $Q = P\operatorname{diag}(q_i)P^T$ with orthogonal $P$, then
#
# $$ B = P \operatorname{diag}(\sqrt{q_i})\, P^T . $$
#
# ### Exercise 8.3: the input matrix
#
# Given `W`, return the symmetric root `B`. It must also work when `W` has fewer columns than rows.


# %% tags=["hide"]
# The check for exercise 8.3 (it holds the answer)
def root_parts(W):
    q, P = np.linalg.eigh(W @ W.T / W.shape[1])
    return P * np.sqrt(q.clip(0)), P


rooting = Exercise(
    "8.3",
    lambda W: noise_root(W, floor=0),
    inputs=lambda rng: (rng.normal(size=(5, rng.choice([2, 3, 9]))),),
    mistakes={
        "that is Q itself. Take its root.": lambda W: W @ W.T / W.shape[1],
        "that is the root of each entry, whose matrix square is not Q.": (
            lambda W: np.sqrt(W @ W.T / W.shape[1])
        ),
        "that is a root, but not the symmetric one. Multiply by P.T on the right.": (
            lambda W: root_parts(W)[0]
        ),
        "Q is an average: divide by the number of columns of W.": (
            lambda W: noise_root(W, floor=0) * np.sqrt(W.shape[1])
        ),
    },
    why="Your A and B now drive the widgets below.",
)


# %%
def input_matrix(W):
    # BEGIN SOLUTION
    q, P = np.linalg.eigh(W @ W.T / W.shape[1])
    return (P * np.sqrt(np.maximum(q, 0))) @ P.T
    # END SOLUTION


rooting.check(input_matrix)

# %% [markdown] tags=["hint"]
# Use `np.linalg.eigh`. If you get NaN, print the smallest eigenvalue.

# %% [markdown] tags=["solution"]
# An eigenvalue that should be 0 may come out as $-10^{-17}$, so clip before taking the root.

# %% [markdown]
# From here on we use your functions once they are right, and ours until then.

# %%
A, W = (fit_dynamics if dynamics.verdict else dynamics.answer)(X)
B = (input_matrix if rooting.verdict else rooting.answer)(W)

# %% [markdown]
# ## What the eigenvalues say
#
# Mode $i$ shows in the video as the complex picture $Ce_i$, multiplied by $\lambda_i$ at each
# step. So we can play the modes one at a time, as the real part of $Ce_i\lambda_i^t$. We have taken
# the scene apart into its separate motions.

# %%
eigenvalues, E = np.linalg.eig(A)
z = np.linalg.solve(E, X)  # row i is f_i* x(t): how much of mode i each frame holds
pictures = C @ E

# %% tags=["hide"]
# Widget: one mode at a time, the strongest first
strongest = [i for i in np.argsort(-np.linalg.norm(z, axis=1)) if eigenvalues[i].imag >= 0]


def one_mode(k, t):
    i = strongest[k - 1]
    lam, look = eigenvalues[i], pictures[:, i].reshape(clip.size)
    plot = eigenvalue_plot(eigenvalues, f"r = {abs(lam):.3f}, ω = {np.angle(lam):.2f}")
    plot.points([lam.real] * 2, [lam.imag, -lam.imag], color=course.RED, ms=7)
    amount = Plot("how much of it the clip holds", "frame", "Re z / max |z|", (0, tau), (-1.2, 1.2))
    held = z[i] / abs(z[i]).max()
    amount.line(range(tau), held.real, "measured")
    amount.line(range(tau), (held[0] * lam ** np.arange(tau)).real, "$z(0)\\lambda^t$", ls="--")
    alone = (look * lam**t).real / abs(look).max()
    return [plot, heatmap(alone, f"the mode alone, at frame {t}", (-1, 1)), amount.vline(t)]


course.explore(
    one_mode,
    t=course.slider("frame", range(tau)),
    k=course.slider("mode", range(1, len(strongest) + 1)),
)

# %% [markdown]
# The water in `ripples` is made of six steady waves, at 0.26, 0.43, 0.48, 0.53, 0.62 and 0.66
# radians a frame. Step through the six strongest modes and read off $\omega$: the fit has found
# them all to within 0.02, from pixels alone. Their radii should be 1. Where the fit comes close to
# that, the dashed curve, which uses no input at all, follows the mode through the whole clip. The
# weak modes mop up what is not a sum of waves, such as the glints.
#
# ## Synthesis
#
# To make new frames, start from the last state, draw fresh pushes, and show $\bar y + Cx$. We leave
# out $v$, which would only add grain. There is one catch. Nothing in least squares keeps the
# eigenvalues inside the circle. If the true radius is 1, the estimate may fall on either side.
#
# **Predict before you drag:** the slider scales $A$ so that its largest eigenvalue has the radius
# that you choose. How far above 1 can it be before 400 frames go visibly wrong?

# %%
fitted_radius = abs(eigenvalues).max()


def run_on(radius):
    return simulate(A * radius / fitted_radius, B, X[:, -1], 400)


# %% tags=["hide"]
# Widget: synthesis at any spectral radius
def synthesis(radius, t):
    x = run_on(radius)
    size = np.linalg.norm(x, axis=0) / np.sqrt(np.mean(np.sum(X**2, axis=0)))
    title = f"the fit's own radius is {fitted_radius:.3f}"
    plot = Plot(title, "synthetic frame", "‖x‖, relative to the clip", (0, 400), (0.03, 30), "y")
    plot.line(range(400), size).hline(1).vline(t)
    return [image(mean + (C @ x[:, t]).reshape(clip.size), f"synthetic frame {t}"), plot]


course.explore(
    synthesis,
    radius=course.slider("largest radius", [0.8, 0.9, 0.95, 0.98, 0.99, 1, 1.01, 1.02], 1.01),
    t=course.slider("frame", range(400), 300),
)

# %% [markdown]
# One per cent is too much: $1.01^{400} \approx 54$. The package therefore scales $A$ down to a
# radius of 0.99 whenever it is larger. That has its price, as our formula
# $\|f^*B\|^2 / (1 - |\lambda|^2)$ foretells. Steady waves need almost no pushes, so their fitted
# $B$ is small, and once we damp them it cannot keep them up. At 0.99 the generated water calms
# down.
#
# ## How many states?
#
# More states always reconstruct the clip better, so that is no test. A model of motion should
# *predict*. We fit on the first three quarters of the clip, and then guess each frame from the one
# before, as $\bar y + CAC^T(y(t) - \bar y)$: find the state, step it, and show it.
#
# **Predict before you drag:** sketch the error against $n$, once for the frames that the fit has
# seen and once for those that it has not.

# %%
seen = 3 * tau // 4


def prediction_errors(model):
    """The root mean square error in each of frames 1 to tau - 1."""
    x = model.C.T @ (video - model.mean).reshape(tau, -1).T
    guesses = reconstruct(model, model.A @ x[:, :-1])
    return np.sqrt(np.mean((guesses - video[1:]) ** 2, axis=(1, 2)))


counts = range(1, seen)
errors = np.array([prediction_errors(identify(video[:seen], states)) for states in counts])

# %% tags=["hide"]
# Widget: the number of states
copying = np.sqrt(np.mean(np.diff(video, axis=0) ** 2, axis=(1, 2)))[seen - 1 :].mean()


def how_many(states):
    model = identify(video[:seen], states)
    plot = Plot("predicting the next frame", "states n", "error", (0, seen))
    plot.line(counts, errors[:, : seen - 1].mean(axis=1), "seen frames")
    plot.line(counts, errors[:, seen - 1 :].mean(axis=1), "unseen frames", ls="--")
    plot.hline(copying, "repeating the last frame").vline(states)
    frames = [
        image(video[seen - 1], "the last frame of the fit"),
        image(reconstruct(model, model.x[:, -1]), f"rebuilt from {len(model.A)} states"),
        image(synthesise(model, 10)[-1], "synthetic, ten frames on"),
    ]
    return [frames, [eigenvalue_plot(np.linalg.eigvals(model.A), "eigenvalues of A"), plot]]


course.explore(how_many, states=course.slider("states n", counts, 8), solves=True)

# %% [markdown]
# On seen frames the error falls all the way to zero. On the generated water's unseen frames it
# stops falling at about eight states, and in the end it rises: the later states have memorised
# accidents. Even at its best the model loses to the dotted line, which merely repeats the last
# frame. Its guess must be a mixture of the pictures that it has seen, and the water keeps making
# new ones. **Looking right is much easier than being right.**
#
# Before you go on, drag $n$ to the very end and watch the eigenvalues. Does that pattern look like
# a fact about water? Remember it for the next lesson.
#
# ## Where it breaks
#
# ### Exercise 8.4: predict a failure
#
# We fit 20 states to 60 frames in which people walk along a street, and synthesise. What do we see
# after a while?
#
# - `"a"`: The people walk on at their own pace, and leave the picture.
# - `"b"`: The empty street, because the fit has treated them as outliers.
# - `"c"`: See-through pieces of people, all along the stretch that they had walked.
# - `"d"`: New people, in places where nobody has been.

# %% tags=["hide"]
# The check for exercise 8.4 (it holds the answer)
walking = Exercise(
    "8.4",
    "c",
    mistakes={
        "can a mixture of the filmed frames show a person in a place that they never reached?": "a",
        "the fit is an SVD. What did that do with people in lesson 2?": "b",
        "what are the columns of C at a pixel that never changed?": "d",
    },
    why="See for yourself below.",
)

# %%
choice = "c"  # SOLUTION
walking.check(choice)

# %% [markdown] tags=["hint"]
# Whatever $A$ and $B$ do, each synthetic frame is $\bar y + Cx$. Where did $C$ come from?

# %% [markdown] tags=["solution"]
# The columns of $C$ are mixtures of the filmed frames, so every synthetic frame is one too. A
# person in just one place needs a very particular state, in which all the other places cancel.
# Damping and random pushes soon spoil the cancellation, and the copies show through each other.

# %% tags=["hide"]
# Widget: other scenes
others = {}
for name, start in [("walk", 75), ("foliage", 0), ("pan", 100)]:
    filmed = course.load(name, start=start, length=60, pixels=90 * 120).grey
    others[name] = filmed[-1], identify(filmed, 20)


def elsewhere(name, t):
    last, model = others[name]
    return [
        image(last, "the last filmed frame"),
        image(synthesise(model, t)[-1], f"synthetic, {t} frames on"),
        eigenvalue_plot(np.linalg.eigvals(model.A), "eigenvalues of A"),
    ]


course.explore(
    elsewhere, name=course.choice("scene", others), t=course.slider("frame", range(1, 81), 40)
)

# %% [markdown]
# Foliage survives, a little blurred, because leaves swing about a fixed place. A walker and a
# panning camera do not: they go somewhere, so their statistics are not fixed. The model *adds*
# pictures, and has no idea that one thing can hide another, or keep its shape while it moves.
#
# That failure is an opportunity. If the model suits water and does not suit people, perhaps it can
# tell them apart. This is the SC paper's idea.
#
# ## Recap
#
# - A dynamic texture is $x(t+1) = Ax + Bu$ and $y = \bar y + Cx + v$: $C$ holds the look, $A$ the
#   motion, and $B$ what cannot be foreseen. The paper omits the mean and never gives $B$.
# - The SVD gives $C$ and the states, least squares gives $A$, and the leftover pushes give
#   $Q = BB^T$.
# - Each eigenvalue is a mode with a frequency and a memory. A travelling wave takes two states.
# - The fit need not be stable, and an error of zero on seen frames proves nothing.
#
# Next: [9. Controllability and salient motion](09_controllability.ipynb).
#
# ## Appendix: equation (1) in the package
#
# The errata below give away the next lesson's puzzle, so you may prefer to come back afterwards.

# %%
mslab.explain("SC", 1)
