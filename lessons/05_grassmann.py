# %% [markdown]
# # 5. Grassmann updates
#
# A background changes, so its subspace has to follow. We learn to turn a subspace a little towards
# each new frame, along the straightest path that there is, for the cost of a few matrix-vector
# products. The printed formula has two traps in it, and we walk into both.
#
# You need lessons 2 and 3, orthogonal projection, and about 90 minutes. No differential geometry
# is assumed.

# %%
SOURCE = "walk"  # or another scene's name, or the path of a video or of a folder of frames

# %%
from dataclasses import replace

import numpy as np

import mslab
from mslab import course
from mslab.course import Exercise, Plot, Space, heatmap, image
from mslab.modsm import grassmann
from mslab.modsm.grassmann import geodesic_step, project_out, step_angle

clip = course.load(SOURCE, pixels=60 * 80)
clip

# %% [markdown]
# ## Where we are going
#
# Let us give the clip a background that drifts: as it runs, dusk creeps in from the right. Each
# grey frame is unrolled into a vector $o$ of $N$ pixels.

# %%
dusk = 1 - 0.7 * np.linspace(0, 1, len(clip))[:, None, None] * np.linspace(0, 1, clip.size[1])
video = (dusk * clip.grey).reshape(len(clip), -1).clip(1e-3, 1)  # a zero vector has no direction

# %% [markdown]
# The model of the background is a matrix $U$ of size $N \times m$, whose columns are orthonormal
# pictures: $U^TU = I$. A frame's background is a mixture $Uv$ of them. The paper takes $m = 5$. For
# most of this lesson $m = 1$ will do, because then you can *look* at the whole model.
#
# The obvious method is to learn $U$ at the start and keep it. Here it is, above the method that we
# are going to derive.


# %% tags=["hide"]
# Figure: a fixed background and a tracked one
def picture(vector, scene=clip):
    return vector.reshape(scene.size)


def preview(eta):
    U = video[:1].T / np.linalg.norm(video[0])
    for o in video[: clip.focus + 1]:
        v = U.T @ o
        background = U @ v
        p = project_out(U, (abs(background - o) < 0.1) * (background - o))
        U = geodesic_step(U, v, p, step_angle(v, p, eta))
    mask = picture(abs(background - o) > 0.1)
    return [
        image(picture(o), f"frame {clip.focus}"),
        image(picture(background), "tracked background" if eta else "fixed background"),
        heatmap(picture(background - o), "Uv − o", (-0.3, 0.3)),
        clip.alarms(mask, clip.focus, "|Uv − o| > 0.1"),
    ]


course.show(preview(0), preview(0.1))

# %% [markdown]
# The fixed model can dim the whole picture, through $v$, but not one side of it. We could take a
# new SVD of the recent frames every time, but we would have to keep them all, people included. We
# want an update that sees each frame once, and learns only from its background.
#
# Once $b$ is known, just one term of the objective (4) involves $U$ and $v$. With $X_b$ the
# diagonal matrix that holds $b$, it is
#
# $$ L_f = \sum_i \tfrac12 b_i (U_i v - o_i)^2 = \tfrac12 (Uv - o)^T X_b (Uv - o), $$
#
# to be made small subject to $U^TU = I$. The paper prints $UU^T = I$, which cannot be: that matrix
# is $N \times N$ and has rank $m$. It is the *projection* onto the subspace.

# %%
mslab.explain("MODSM", 19, 20)

# %% [markdown]
# ## The $v$-step
#
# Start with the easy unknown. The gradient of $L_f$ in $v$ is $U^T r$, where
#
# $$ r = X_b (Uv - o) \tag{23} $$
#
# is the **residual**, silenced on the foreground. Setting $U^T r = 0$ gives the normal equations
#
# $$ (U^T X_b U)\, v = U^T X_b\, o . $$
#
# If every pixel is background, then $X_b = I$, the matrix on the left is $U^TU = I$, and we get the
# paper's (25), $v = U^T o$. This is what orthonormal columns are for. The paper uses (25) always,
# which is understandable, since it needs $v$ *before* it can find $b$. But it has a price.

# %%
mslab.explain("MODSM", 23, 25)

# %% [markdown]
# ### Exercise 5.1: a lorry darkens the whole street
#
# On paper. The background is a plain wall of brightness 0.8, so $U$ is one column with every entry
# $1/\sqrt N$. A black lorry, of brightness 0, hides a quarter of the frame. With (25), how bright
# is the background $Uv$?

# %% tags=["hide"]
# The check for exercise 5.1 (it holds the answer)
lorry = Exercise(
    "5.1",
    0.6,
    mistakes={
        "that is what the weighted equations give. (25) does not know about the lorry.": 0.8,
        "that is the error on the wall. How bright is Uv itself?": 0.2,
    },
    why="So every pixel of the wall now has an error of 0.2.",
)

# %%
brightness = 0.75 * 0.8  # SOLUTION
lorry.check(brightness)

# %% [markdown] tags=["hint"]
# Write out one entry of $UU^To$.

# %% [markdown] tags=["solution"]
# Each entry of $UU^To$ is $\frac1N\sum_i o_i$, the mean of the frame, which is $0.75 \times 0.8$.
# With $b = 0$ on the lorry, the normal equations give the mean of the *other* pixels, 0.8.

# %% tags=["hide"]
# Widget: an object biases v
empty = np.median(clip.grey, axis=0).ravel().astype(float)
U_empty = empty[:, None] / np.linalg.norm(empty)


def biased(share):
    b = np.ones(clip.size)
    b[:, : round(share * clip.size[1])] = 0
    b = b.ravel()
    o = b * empty
    plain, weighted = U_empty.T @ o, grassmann.weighted_coefficients(U_empty, o, b)
    return [
        image(picture(o), "a black lorry drives in"),
        heatmap(picture(U_empty @ plain - o), "Uv − o with (25)", (-0.4, 0.4)),
        heatmap(picture(U_empty @ weighted - o), "Uv − o with the weighted v", (-0.4, 0.4)),
    ]


course.explore(biased, share=course.slider("share hidden", np.arange(15) / 20, 0.25))

# %% [markdown]
# Keep one fact for later: with (25) and any foreground at all, **$U^T r$ is generally not zero.**
#
# ## The gradient in $U$
#
# Change $U$ by a small matrix $\Delta$. Then $Uv$ changes by $\Delta v$, and to first order $L_f$
# changes by
#
# $$ (Uv - o)^T X_b\, \Delta v = r^T \Delta v = \sum_{ij} r_i v_j \Delta_{ij} . $$
#
# So the gradient is the matrix $r v^T$, which is (21). It has rank one: a single frame has only
# one thing to say.
#
# But not every $\Delta$ is of use. If $Q$ is an $m \times m$ rotation, $UQ$ spans the same subspace
# as $U$ and offers exactly the same backgrounds. What we are learning is the *subspace*, and $U$ is
# merely one way to write it down. The set of all $m$-dimensional subspaces of $\mathbb R^N$ is the
# **Grassmann manifold**. For $m = 1$ and $N = 3$ it is the set of lines through the origin, which
# you can picture as a sphere with opposite points identified.
#
# Split a change into a part inside the subspace and a part outside:
#
# $$ \Delta = UU^T\Delta + (I - UU^T)\Delta . $$
#
# The first only mixes or stretches the columns that we have. Only the second turns the subspace.
# So the gradient on the manifold is the second part of $r v^T$:
#
# $$ \nabla L_f = (I - UU^T)\, r v^T = p\, v^T, \qquad p = r - U(U^T r) . \tag{22} $$
#
# The vector $p$ is the part of the residual that no choice of $v$ could explain. Mind the brackets:
# $U(U^Tr)$ takes $2Nm$ multiplications, and $UU^T$ would have $N^2$ entries.

# %%
mslab.explain("MODSM", 21, 22)

# %% [markdown]
# ## Turn, don't step
#
# An ordinary gradient step, $U - \eta\, p v^T$, leaves the manifold as a tangent leaves a circle.
# Since $U^Tp = 0$, the new columns have the inner products $I + \eta^2\|p\|^2 vv^T$, and (25) is no
# longer a projection. We could orthonormalise again after each step, but there is an exact way.
#
# Write $\hat v = v/\|v\|$ and $\hat p = p/\|p\|$, and let $u = U\hat v$. This unit vector is the
# direction of the present background. Separate it from the rest of the basis:
#
# $$ U = u\,\hat v^T + U(I - \hat v\hat v^T) . $$
#
# The gradient $pv^T$ gives zero on every vector orthogonal to $v$, so it has no opinion on the
# second part. It asks only that $u$ should move towards $-\hat p$. Now $u$ and $\hat p$ are
# orthogonal unit vectors, so we can *rotate* the one towards the other, through any angle $\theta$:
#
# $$ u(\theta) = \cos\theta\; u - \sin\theta\; \hat p . $$
#
# This has length 1. It is also orthogonal to the rest of the basis, because $u$ and $\hat p$ both
# are. So if we put $u(\theta)$ in the place of $u$, the columns stay exactly orthonormal:
#
# $$ U(\theta) = U + \big[(\cos\theta - 1)\,U\hat v - \sin\theta\;\hat p\big]\,\hat v^T .
# \tag{24} $$
#
# The path sets off with velocity $-\hat p\hat v^T$, straight down the gradient. Its acceleration,
# $-u(\theta)\hat v^T$, lies inside the subspace of the moment, so it has no part that turns: the
# path never steers. Such a path is a **geodesic**, like a great circle on the globe.
#
# ### How far?
#
# Suppose that the whole frame is background and $v = U^To$. Then $p = r$, and the frame is
# $o = \|v\|\,u - \|p\|\,\hat p$. Compare this with $u(\theta)$: the subspace contains the frame,
# and $L_f$ is at its lowest, when $\theta$ is
#
# $$ \theta^* = \arctan\big(\|p\| / \|v\|\big) . $$
#
# So (19), taken at its word, asks us to swallow each frame whole, noise and all. We go only a
# fraction $\eta$ of the way, $\theta = \eta\,\theta^*$. That is the **learning rate**.
#
# Here is a video of three pixels, with a plane for its subspace. **Predict before you drag:** which
# line in the plane will stay where it is? Leave the tick box for later.

# %% tags=["hide"]
# Widget: the geodesic in three dimensions
plane, o_3d = np.eye(3)[:, :2], np.array([0.25, 0.55, 0.6])


def geodesic(eta, azimuth, printed):
    b = np.array([1.0, 1, 1])
    v = plane.T @ o_3d
    p = project_out(plane, b * (plane @ v - o_3d))
    full, v_hat = step_angle(v, p, 1), v / np.linalg.norm(v)
    towards = p + printed * np.array([-0.15, -0.35, 0])  # an r with a part inside the plane
    path = [geodesic_step(plane, v, towards, angle) for angle in np.linspace(0, 1.5 * full, 30)]
    turned, around = geodesic_step(plane, v, towards, eta * full), np.linspace(0, 2 * np.pi, 60)
    disc, hinge = np.c_[np.cos(around), np.sin(around)], plane @ [-v_hat[1], v_hat[0]]
    space = Space(f"θ = {np.degrees(eta * full):.0f}°", azimuth, 18, reach=1.2).sphere()
    space.area(disc @ plane.T, "before", color=course.GREY).line([-hinge, hinge], color="black")
    space.area(disc @ turned.T, "after", color=course.BLUE)
    space.arrow(np.zeros(3), o_3d, "o", color=course.RED)
    space.arrow(plane @ v, o_3d, "−p", color=course.ORANGE)
    space.arrow(np.zeros(3), turned @ v_hat, "u", color=course.BLUE)
    space.line([U @ v_hat for U in path], "its path", color=course.GREEN, ls=":")

    def misfit(U):
        return grassmann.subspace_loss(U, U.T @ o_3d, o_3d, b)

    drift = np.linalg.norm(turned.T @ turned - np.eye(2))
    labels = f"‖UᵀU − I‖ = {drift:.2f}", "fraction η of θ*", "loss, with v from (25)"
    plot = Plot(*labels, (0, 1.5), (0, 0.25))
    plot.line(np.linspace(0, 1.5, 30), [misfit(U) for U in path], color=course.GREEN)
    return [space, plot.points(eta, misfit(turned), color=course.BLUE, ms=8)]


course.explore(
    geodesic,
    eta=course.slider("fraction η", np.arange(31) / 20, 0.6),
    azimuth=course.slider("view from", range(-180, 181, 10), -10),
    printed=course.toggle("step along r, as printed", False),
)

# %% [markdown]
# The plane swings like a door, on a hinge (black) at right angles to $u$.
#
# ### Exercise 5.2: the Grassmann step
#
# Return the turned $U$, given the residual `r` of (23) and the angle. `U` is (N, m), `v` is (m,)
# and `r` is (N,). You may assume that neither $v$ nor $p$ is zero.


# %% tags=["hide"]
# The check for exercise 5.2 (it holds the answer)
def turned_by(U, v, r, theta):
    return geodesic_step(U, v, project_out(U, r), theta)


def unit(vector):
    return vector / np.linalg.norm(vector)


turning = Exercise(
    "5.2",
    turned_by,
    inputs=lambda rng: (
        np.linalg.qr(rng.normal(size=(7, 3)))[0],
        rng.normal(size=3),
        rng.normal(size=7),
        rng.uniform(0.3, 1),
    ),
    mistakes={
        "you turn along r, as the paper does. Project it first, to get p.": geodesic_step,
        "you turn uphill. r is background minus frame, so the frame lies towards -p.": (
            lambda U, v, r, theta: turned_by(U, v, r, -theta)
        ),
        "U already contains u once, so add (cos - 1) u, not cos u.": (
            lambda U, v, r, theta: turned_by(U, v, r, theta) + np.outer(U @ unit(v), unit(v))
        ),
        "the last factor is the unit vector along v, not v.": (
            lambda U, v, r, theta: U + (turned_by(U, v, r, theta) - U) * np.linalg.norm(v)
        ),
    },
    why="The tracker below now runs your step.",
)


# %%
def turn(U, v, r, theta):
    # BEGIN SOLUTION
    p = r - U @ (U.T @ r)
    v_hat, p_hat = v / np.linalg.norm(v), p / np.linalg.norm(p)
    return U + np.outer((np.cos(theta) - 1) * (U @ v_hat) - np.sin(theta) * p_hat, v_hat)
    # END SOLUTION


turning.check(turn)

# %% [markdown] tags=["hint"]
# First (22), then the two unit vectors, then (24). A column times a row is `np.outer`.

# %% [markdown] tags=["solution"]
# The change has rank one, so the whole step takes a few times $Nm$ operations.

# %%
mslab.explain("MODSM", 24)

# %% [markdown]
# ## A background being learnt
#
# Here is a complete tracker. To keep our eyes on $U$, we find $b$ with a plain threshold, and
# `floor` is the weight that we leave to foreground pixels: 0 in the paper, and 1 for no mask.

# %%
step = turn if turning.verdict.runs else turning.answer


def track(frames, first, eta, floor=0.0, angle=step_angle):
    """The background of every frame, starting from the picture `first`."""
    U, backgrounds = first[:, None] / np.linalg.norm(first), []
    for o in frames:
        v = U.T @ o  # (25)
        backgrounds.append(U @ v)
        b = np.where(np.abs(U @ v - o) < 0.1, 1, floor)
        r = b * (U @ v - o)  # (23)
        p = project_out(U, r)  # (22)
        if min(np.linalg.norm(p), np.linalg.norm(v)) > 1e-9:
            U = step(U, v, r, angle(v, p, eta))  # (24)
    return np.array(backgrounds)


# %% [markdown]
# It begins from pure noise, with the mask off. Drag the frame from 0 to watch the street appear.
# Then **predict before you drag:** what goes wrong when $\eta$ is too large? And what will the mask
# do to a model that starts from noise?

# %% tags=["hide"]
# Widget: learning a background
starts = {"noise": np.random.default_rng(0).random(video.shape[1]), "the first frame": video[0]}
ideal = (dusk * picture(empty)).reshape(video.shape)  # the median frame, dimmed
ETAS = [0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1]


def tracked(backgrounds, t):
    error = np.sqrt(np.mean((backgrounds - ideal) ** 2, axis=1))
    plot = Plot(
        "distance from the empty scene", "frame", "RMS error", (0, len(clip)), (1e-3, 1), "y"
    )
    masks = np.abs(backgrounds - video).reshape(clip.grey.shape) > 0.1
    pictures = [image(picture(video[t]), f"frame {t}"), image(picture(backgrounds[t]), "Uv")]
    pictures.append(clip.alarms(masks[t], t, clip.scored("whole clip", masks)))
    return [pictures, [plot.line(range(len(clip)), error + 1e-9).vline(t)]]


def learning(t, eta, start, masked):
    return tracked(track(video, starts[start], eta, floor=1 - masked), t)


course.explore(
    learning,
    t=course.slider("frame", range(len(clip)), 25),
    eta=course.slider("learning rate η", ETAS, 0.05),
    start=course.choice("start from", starts),
    masked=course.toggle("mask the foreground", False),
    solves=True,
)

# %% [markdown]
# Each step removes the fraction $\eta$ of the angle, so an old error fades as $(1 - \eta)^k$, and
# the model remembers about $1/\eta$ frames. A small $\eta$ lags behind the dusk. A large one learns
# the people, who then trail ghosts. The mask ends that dilemma: start from the first frame with it
# on, and the model follows the light and ignores the people. But from noise, the mask is a
# disaster. We shall come back to that.
#
# ## Two traps in the print
#
# ### The angle has units
#
# The paper's angle is $\sigma\eta$ with $\eta = 0.005$, and it never says what $\sigma$ is. In the
# methods that it cites, $\sigma$ is the size of the gradient, $\|p\|\|v\|$, which makes (24) a
# gradient step of size $\eta$. Let the frame lie at an angle $\phi$ to the subspace, with no
# foreground. Then $\|v\| = \|o\|\cos\phi$ and $\|p\| = \|o\|\sin\phi$, so one step leaves
#
# $$ \phi - \eta\|o\|^2 \sin\phi\cos\phi \approx \big(1 - \eta\|o\|^2\big)\,\phi $$
#
# when $\phi$ is small. The real learning rate is $\eta\|o\|^2$, which grows with the frame's size.
#
# ### Exercise 5.3: when does it blow up?
#
# On paper. A frame has $160 \times 128$ pixels, all of brightness 0.5. Above which $\eta$ does a
# small error *grow* from step to step?

# %% tags=["hide"]
# The check for exercise 5.3 (it holds the answer)
stability = Exercise(
    "5.3",
    2 / 5120,
    mistakes={
        "there the step lands exactly on the frame. A small overshoot still shrinks.": 1 / 5120,
        "the norm of o is squared.": 2 / 5120**0.5,
    },
    why="The paper's 0.005 is nearly 13 times as large.",
    tolerance=0.03,
)

# %%
largest_eta = 2 / (160 * 128 * 0.25)  # SOLUTION
stability.check(largest_eta)

# %% [markdown] tags=["hint"]
# The error shrinks as long as the factor lies between $-1$ and $1$.

# %% [markdown] tags=["solution"]
# We need $\eta\|o\|^2 < 2$, and $\|o\|^2 = 20480 \times 0.25 = 5120$. So $\eta < 0.00039$.


# %% tags=["hide"]
# Widget: the printed angle
def printed_angle(v, p, eta):
    return eta * np.linalg.norm(p) * np.linalg.norm(v)


def overshoot(eta, t):
    panels = tracked(track(video, video[0], eta, floor=1, angle=printed_angle), t)
    rates = eta * np.sum(video[[0, -1]] ** 2, axis=1)
    return [*panels, "η‖o‖² is {:.2g} in the first frame and {:.2g} in the last.".format(*rates)]


course.explore(
    overshoot,
    eta=course.slider("printed η", [1e-5, 3e-5, 1e-4, 3e-4, 0.001, 0.002, 0.003, 0.005], 0.005),
    t=clip.slider(),
    solves=True,
)

# %% [markdown]
# On the generated scene, small as it is, the paper's value wrecks a model that started out right.
# Subtracting the mean frame would shrink $\|o\|$, but the rate would still depend on the video. So
# the package uses $\theta = \eta\,\theta^*$, which means the same at any size and brightness. It
# keeps the number 0.005, which makes for a slow learner, with a memory of 200 frames.
#
# ### The residual is not projected
#
# The printed (24) has $r$ where we have $p$, although (22), just above it, projects. Repeat the
# check of orthonormality with a unit vector $\hat r$ in place of $\hat p$, and write
# $k = U^T\hat r$ for its part inside the subspace. The bracket in (24) is now
# $d = (\cos\theta - 1)U\hat v - \sin\theta\,\hat r$, and multiplying out gives
#
# $$ \begin{aligned} U(\theta)^TU(\theta)
# &= I + (U^Td)\,\hat v^T + \hat v\,(U^Td)^T + \|d\|^2\,\hat v\hat v^T \\
# &= I - \sin\theta\,(k\hat v^T + \hat v k^T)
# + 2\sin\theta\,(1 - \cos\theta)(k^T\hat v)\,\hat v\hat v^T . \end{aligned} $$
#
# The error is of *first* order in $\theta$, worse than that of the plain gradient step. It vanishes
# if $U^Tr = 0$, and there is the fact that we kept: that holds for the weighted $v$, but not for
# (25). So the fault lies in combining the two equations, and there are two cures: project $r$, or
# weight $v$. The tick box in the 3-D widget gives $r$ a part inside the plane, as a mask would. Go
# back and watch the disc bulge out of the sphere.
#
# Let us try all three inside the real detector, with $m = 5$ and in colour. Its $U$-step is a
# function that we can swap. (It also subtracts the mean training frame from $o$.)


# %%
def drift_with(project, weight):
    """How far U is from orthonormal at each frame, and the masks."""

    def U_step(frame, b, method):
        U, o, b = frame.model.U, frame.centred, np.tile(b.ravel(), 3)
        v = grassmann.weighted_coefficients(U, o, b) if weight else frame.v
        r = b * (U @ v - o)
        towards = project_out(U, r) if project else r
        angle = step_angle(v, towards, method.eta)
        return replace(frame.model, U=geodesic_step(U, v, towards, angle))

    method = mslab.MODSM.replace(updates=(U_step,), training=17, eta=0.05)
    drift, masks = [], {}
    for result in mslab.Detector(method).run(clip.frames[::3]):
        U = result.frame.model.U.astype(float)
        drift.append(np.linalg.norm(U.T @ U - np.eye(U.shape[1])))
        masks[3 * result.index] = result.mask
    return drift, masks


variants = {
    "r with (25), as printed": drift_with(project=False, weight=False),
    "p with (25)": drift_with(project=True, weight=False),
    "r with the weighted v": drift_with(project=False, weight=True),
}

# %% tags=["hide"]
# Figure: leaving the manifold
leaving = Plot("is U still orthonormal?", "frame", "‖UᵀU − I‖", (0, len(clip)), (1e-8, 10), "y")
for name, (drift, masks) in variants.items():
    leaving.line(list(masks), np.add(drift, 1e-8), clip.scored(name, masks))
course.show(leaving)

# %% [markdown]
# On the generated scene all three agree until the first person enters, for until then $b$ is all
# ones. Then the printed step leaves the manifold at once, while both cures stay near rounding
# error. The scores hardly differ here, so the masks would never have told you. Test the property
# that the mathematics promises.
#
# ## Where it breaks
#
# ### Exercise 5.4: predict a failure
#
# A van is parked in the first frame, and so is part of $U$. Later it drives off, and the patch of
# street that it uncovers is reported: a ghost. With the mask on, how do we get rid of the ghost?
#
# - `"a"`: Wait. It fades in about $1/\eta$ frames.
# - `"b"`: Raise $\eta$ to 1, so that each frame is fitted at once.
# - `"c"`: Neither works.

# %% tags=["hide"]
# The check for exercise 5.4 (it holds the answer)
ghost = Exercise(
    "5.4",
    "c",
    mistakes={
        "that holds for errors that reach r. What is b on the ghost?": "a",
        "eta scales the step. What direction does (23) give it on the ghost?": "b",
    },
    why="Try both below, and then raise the floor.",
)

# %%
choice = "c"  # SOLUTION
ghost.check(choice)

# %% [markdown] tags=["hint"]
# Follow one pixel of the ghost through $b$, $r$ and $p$.

# %% [markdown] tags=["solution"]
# The ghost is foreground, so $b_i = 0$ and $r_i = 0$ there. Nothing about the uncovered street
# enters the step, whatever its size. The model is wrong, so the mask is wrong, so the model stays
# wrong. This is what happened to the model that started from noise, and after the light switch in
# lesson 1.

# %% tags=["hide"]
# Widget: the ghost of a van
van = course.load("leave", start=100, stride=2, pixels=60 * 80)
van_video = van.grey.reshape(len(van), -1).astype(float)


def haunted(floor, eta, t):
    backgrounds = track(van_video, van_video[0], eta, floor)
    masks = np.abs(backgrounds - van_video).reshape(van.grey.shape) > 0.1
    plot = Plot("false alarms", "frame", "share of pixels", (0, len(van)), (0, 0.2))
    plot.line(range(len(van)), (masks & (np.array(van.truth) == 0)).mean(axis=(1, 2))).vline(t)
    pictures = [image(van.grey[t], f"frame {t}"), image(picture(backgrounds[t], van), "Uv")]
    return [[*pictures, van.alarms(masks[t], t, "|Uv − o| > 0.1")], [plot]]


course.explore(
    haunted,
    floor=course.slider("floor on b", [0, 0.05, 0.1, 0.2, 0.5, 1], 0),
    eta=course.slider("learning rate η", ETAS, 0.2),
    t=course.slider("frame", range(len(van)), len(van) - 1),
    solves=True,
)

# %% [markdown]
# Without a floor, only the faintest parts of the ghost go, where noise lets a pixel slip under the
# threshold. A floor lets the foreground leak in, at the rate $\eta$ times the floor, and all of it
# fades. But a person who stands still would fade just as fast, for to this model the two are alike.
# Telling them apart takes other evidence, and lesson 11 looks for some.
#
# ## Recap
#
# - The background model is a subspace. The gradient that turns it is $pv^T$, where $p$ is the
#   masked residual with its part inside the subspace removed.
# - The step (24) rotates one direction, that of the present background, and keeps $U$ exactly
#   orthonormal. It is one step downhill, and the model remembers about $1/\eta$ frames.
# - As printed, the angle grows with the size of the frame, and $r$ together with (25) takes $U$ off
#   the manifold.
# - The mask keeps objects out of the model, and keeps the model's own mistakes in.
#
# We now have $b$, $U$ and $v$. One ingredient of (4) is left.
#
# Next: [6. Saliency](06_saliency.ipynb).
