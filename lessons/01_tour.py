# %% [markdown]
# # 1. A tour of the problem
#
# Which pixels of a video belong to something that moves? We try the two obvious answers, find out
# exactly why they fail, learn to score a detector, and look inside the method that this course
# takes apart.
#
# You need NumPy and about 45 minutes. Run the cells in order with Shift+Enter, or all at once
# with *Run > Run All Cells*; unanswered exercises stop nothing. A collapsed cell only draws a
# figure or holds an exercise's answer, so run it like any other and leave it shut.

# %%
SOURCE = "ripples"  # or "walk", "foliage", ..., or the path of a video or of a folder of frames

# %%
import numpy as np

import mslab
from mslab import course
from mslab.course import Exercise, Plot, heatmap, image

clip = course.load(SOURCE)
clip

# %% [markdown]
# ## Where we are going
#
# The detector below is **MODSM**, *moving object detection with saliency map*, from a paper by
# Pang, Ye, Li and Pan (2018). It has no neural network and has never been shown a person. It
# studies the first 50 frames of this clip, then takes one frame at a time and returns a *mask*:
# true on the **foreground**, the moving objects, and false on the **background**.

# %%
results = list(mslab.Detector(mslab.MODSM).run(clip.frames))
masks = np.array([result.mask for result in results])


# %% tags=["hide"]
# Widget: the video and what MODSM finds in it
def play(t):
    outline = np.where(masks[t][..., None], clip.frames[t], 1.0)
    return [
        image(clip.frames[t], f"frame {t}"),
        image(outline, "what MODSM cuts out"),
        clip.alarms(masks[t], t, "the mask, judged"),
    ]


course.explore(play, t=clip.slider())

# %% [markdown]
# Drag the slider, or click it and hold an arrow key. The scene is generated, so the right answer,
# the **ground truth**, is known at every pixel, and the third panel can show the two ways of
# being wrong: a **false alarm** calls background foreground, and a **miss** does the opposite.
# These colours mean the same throughout the course.
#
# Notice that the water never stops moving, and that we do not want it reported. So "moving
# object" cannot mean "pixels that change". That one observation is why the subject is hard.
#
# ## First attempt: subtract the previous frame
#
# Write $o_t(i)$ for the brightness of pixel $i$ in frame $t$, from 0 (black) to 1 (white). The
# oldest detector calls a pixel foreground if it has just changed by more than a threshold
# $\theta$:
#
# $$ f_t(i) = 1 \quad\text{if}\quad |o_t(i) - o_{t-k}(i)| > \theta . $$
#
# Usually the gap $k$ is one frame.
#
# ### Exercise 1.1: predict before you drag
#
# A plain white square, 20 pixels on a side, slides to the right over a black background by 2
# pixels a frame. There is no noise, $k = 1$ and $\theta = 0.5$. How many pixels does frame
# differencing report? Draw two successive frames on paper.

# %% tags=["hide"]
# The check for exercise 1.1 (it holds the answer)
square = Exercise(
    "1.1",
    80,
    mistakes={
        "that is the whole square. Does a pixel in its middle change?": 400,
        "that is one strip. The absolute value also reports pixels that turn black.": 40,
        "that is all that the square covers in either frame. Which of those change?": 440,
    },
    why="Only 40 of them lie on the square, so 360 of its 400 pixels are missed.",
)

# %%
reported = 80  # SOLUTION
square.check(reported)

# %% [markdown] tags=["hint"]
# Sort the pixels into four kinds: white in both frames, black in both, newly white, newly black.

# %% [markdown] tags=["solution"]
# A strip of $2 \times 20$ pixels at the front turns white and another at the back turns black.
# The front strip is right. The back strip is a false alarm, called a **ghost**: it marks where the
# object *was*. The other $18 \times 20$ pixels of the square are white in both frames and are
# missed.

# %% [markdown]
# Now look for the same two faults on the clip.


# %%
def frame_difference(video, k=1):
    """|o_t - o_(t-k)| for a video of shape (T, H, W). The first k frames use frame 0."""
    earlier = np.maximum(np.arange(len(video)) - k, 0)
    return np.abs(video - video[earlier])


# %% tags=["hide"]
# Widget: frame differencing
def differencing(t, k, theta):
    change = frame_difference(clip.grey[max(t - k, 0) : t + 1], k)[-1]
    return [
        image(clip.grey[t], f"frame {t}"),
        heatmap(change, f"change since frame {max(t - k, 0)}", (0, 0.5)),
        clip.alarms(change > theta, t, f"change > {theta:.2f}"),
    ]


course.explore(
    differencing,
    t=clip.slider(),
    k=course.slider("gap k", range(1, 21)),
    theta=course.slider("threshold θ", np.arange(1, 41) / 100, 0.08),
)

# %% [markdown]
# Try to get a clean mask. You cannot, and the reasons are worth having in formulas. If a pattern
# of brightness slides with velocity $u$ (pixels a frame), then $o_t(x) = o_{t-1}(x - u)$, and a
# first-order Taylor expansion gives
#
# $$ o_t(x) - o_{t-1}(x) \approx -\,u \cdot \nabla o_{t-1}(x). $$
#
# The difference measures **speed times contrast**, which is not what we asked for.
#
# - Inside a plain coat $\nabla o \approx 0$, so people come out hollow.
# - When somebody stops, $u = 0$, and they vanish.
# - A ripple has both speed and contrast, so it looks just like the edge of a person.
#
# Raise the gap to 15. The people fill in, because each is now compared with a frame in which they
# were elsewhere. But the ghost grows into a whole second person. We want to compare with a frame
# that has *nobody* in it.
#
# ## Second attempt: subtract the background
#
# Such a frame may never have been filmed, but we can assemble one. If each pixel shows the
# background most of the time, we can estimate its background value $m$ from its history
# $o_1, \dots, o_T$. Which estimate? That depends on how we charge for errors. With squares,
#
# $$ \frac{d}{dm} \sum_t (o_t - m)^2 = -2\sum_t (o_t - m) = 0
# \quad\Longrightarrow\quad m = \text{the mean}, $$
#
# and each passer-by pulls on $m$ in proportion to how different they look. With absolute values,
#
# $$ \frac{d}{dm} \sum_t |o_t - m| = \#\{t : o_t < m\} - \#\{t : o_t > m\} = 0
# \quad\Longrightarrow\quad m = \text{the median}, $$
#
# and each frame has one vote, however strange it is. Remember this: **absolute values forgive a
# few large errors, and squares do not.** The next lesson is built on it.
#
# ### Exercise 1.2: background subtraction
#
# Write the detector. `video` has shape (T, H, W). Return masks of the same shape that are true
# where a pixel differs from its own median over time by more than `theta`.

# %% tags=["hide"]
# The check for exercise 1.2 (it holds the answer)
subtraction = Exercise(
    "1.2",
    lambda v, theta: abs(v - np.quantile(v, 0.5, axis=0)) > theta,
    inputs=lambda rng: (rng.random((9, 4, 5)), rng.uniform(0.1, 0.3)),
    mistakes={
        "that is the mean, which passers-by pull on. Use the median.": (
            lambda v, theta: abs(v - v.mean(axis=0)) > theta
        ),
        "you find only objects brighter than the background. Take the absolute value.": (
            lambda v, theta: v - np.median(v, axis=0) > theta
        ),
        "that is one median for the whole video. Each pixel needs its own: use axis=0.": (
            lambda v, theta: abs(v - np.median(v)) > theta
        ),
        "your masks are true on the background.": (
            lambda v, theta: abs(v - np.median(v, axis=0)) <= theta
        ),
    },
)


# %%
def subtract_background(video, theta):
    # BEGIN SOLUTION
    background = np.median(video, axis=0)
    return np.abs(video - background) > theta
    # END SOLUTION


subtraction.check(subtract_background)

# %% [markdown] tags=["hint"]
# Time is axis 0. An (H, W) array broadcasts against a (T, H, W) one, so no loop is needed.

# %% [markdown] tags=["solution"]
# The median over axis 0 is a picture of the empty scene.

# %% [markdown]
# The next widget follows one pixel, marked by the cross, through the whole clip. The band is
# $m \pm \theta$: whenever the curve leaves it, the pixel is reported. Can you choose a $\theta$
# that ignores a pixel on the water and still catches everybody who passes over it? Then move the
# cross down to the pavement and ask the same.

# %% tags=["hide"]
# Widget: the history of one pixel
median = np.median(clip.grey, axis=0)
height, width = median.shape


def history(t, theta, row, column):
    marked = clip.frames[t].copy()
    marked[row, max(column - 4, 0) : column + 5] = (1, 0, 1)
    marked[max(row - 4, 0) : row + 5, column] = (1, 0, 1)
    values, m, end = clip.grey[:, row, column], median[row, column], len(clip)
    covered = [k for k in clip.labelled if clip.truth[k][row, column] == 1]
    plot = Plot("the pixel under the cross", "frame", "brightness", (0, end), (0, 1))
    plot.area([0, end, end, 0], m + theta * np.array([-1, -1, 1, 1]), "m ± θ", color=course.GREY)
    plot.line(range(end), values, "brightness", lw=1.2).vline(t)
    if clip.labelled:
        plot.points(covered, values[covered], "truly covered by an object")
    found = np.abs(clip.grey[t] - median) > theta
    pictures = [image(marked, f"frame {t}"), image(median, "the median m")]
    return [[*pictures, clip.alarms(found, t, f"|frame − m| > {theta:.2f}")], [plot]]


course.explore(
    history,
    t=clip.slider(),
    theta=course.slider("threshold θ", np.arange(1, 41) / 100, 0.08),
    row=course.slider("row", range(height), 0.55 * height),
    column=course.slider("column", range(width), 0.75 * width),
)

# %% [markdown]
# The people are far more solid now, and the ghosts are gone. But the water's own swings are as
# large as the difference that some clothes make, so no threshold separates the two. A single pixel
# does not hold enough evidence.
#
# ## Keeping score
#
# Before we improve anything we need a measure. Count the hits $TP$ (true positives), the false
# alarms $FP$ and the misses $FN$ over all frames. The share of pixels labelled correctly is
# useless: if people cover 4% of the pixels, a detector that reports nothing is 96% correct. So we
# ask two questions that ignore the easy background:
#
# $$ \text{precision} = \frac{TP}{TP + FP} \quad\text{(is what we report real?)}, \qquad
# \text{recall} = \frac{TP}{TP + FN} \quad\text{(do we report what is real?)}. $$
#
# Either is easy to win alone: report one sure pixel, or report all of them. Their harmonic mean
# $F_1$ stays close to the smaller of the two, so it cannot be won that way. `mslab.explain` shows
# any numbered equation of the papers, with the very code that the package runs:

# %%
mslab.explain("MODSM", 34)

# %% [markdown]
# ### Exercise 1.3: $F_1$ from the counts
#
# On paper, put the two ratios into (34) and simplify until one fraction in $TP$, $FP$ and $FN$ is
# left. Then implement it for two boolean arrays. You may assume that `truth` is not empty, but
# `mask` may be.

# %% tags=["hide"]
# The check for exercise 1.3 (it holds the answer)
scoring = Exercise(
    "1.3",
    lambda m, g: 2 * (m & g).sum() / (m.sum() + g.sum()),
    inputs=lambda rng: (rng.random((9, 8)) < rng.choice([0, 0.3, 0.6]), rng.random((9, 8)) < 0.4),
    mistakes={
        "that is the share of correct pixels, which rewards reporting nothing.": (
            lambda m, g: (m == g).mean()
        ),
        "that is intersection over union. In F1 the hits count twice, above and below.": (
            lambda m, g: (m & g).sum() / (m | g).sum()
        ),
        "that is the recall alone.": lambda m, g: (m & g).sum() / g.sum(),
    },
    why="Unlike (34), this form has no trouble with an empty mask.",
)


# %%
def f1(mask, truth):
    # BEGIN SOLUTION
    tp, fp, fn = (mask & truth).sum(), (mask & ~truth).sum(), (~mask & truth).sum()
    return 2 * tp / (2 * tp + fp + fn)
    # END SOLUTION


scoring.check(f1)

# %% [markdown] tags=["hint"]
# A harmonic mean is simplest upside down: $2/F_1 = 1/\text{precision} + 1/\text{recall}$.

# %% [markdown] tags=["hint"]
# `(mask & ~truth).sum()` counts the false alarms.

# %% [markdown] tags=["solution"]
# $$ \frac{2}{F_1} = \frac{TP + FP}{TP} + \frac{TP + FN}{TP} \quad\Longrightarrow\quad
# F_1 = \frac{2\,TP}{2\,TP + FP + FN}. $$
#
# A false alarm and a miss cost the same, and correct background pixels do not appear at all.

# %% [markdown]
# Now we can be fair to the simple detectors, and give each its best threshold. This favours
# them, because in practice there is no ground truth to choose it by.

# %% tags=["hide"]
# Figure: every threshold, scored
thetas = np.geomspace(0.01, 0.6, 16)
evidence = {"frame difference": frame_difference(clip.grey), "median": np.abs(clip.grey - median)}
scores = Plot("the whole clip", "threshold θ", "$F_1$", (0.01, 0.6), (0, 1.02), log="x")
trade = Plot("the same runs", "recall", "precision", (0, 1.02), (0, 1.02))
if clip.labelled:
    for name, change in evidence.items():
        counts = [clip.counts(change > theta) for theta in thetas]
        scores.line(thetas, [c.f1 for c in counts], name)
        trade.line([c.recall for c in counts], [c.precision for c in counts], name)
    best = clip.counts(masks)
    scores.hline(best.f1, "MODSM", color=course.GREEN)
    trade.points(best.recall, best.precision, "MODSM", color=course.GREEN, ms=8)
course.show([scores, trade] if clip.labelled else "Without ground truth there is nothing to score.")

# %% [markdown]
# A threshold only trades one kind of error for the other: it moves us *along* a curve in the right
# panel. To move the curve, a detector has to know something more. (MODSM also sees colour, where
# our two attempts saw grey. Lesson 7 measures what each of its terms is worth.)
#
# ## Four things that we know about video
#
# | What we know | In mathematics | Lessons |
# |---|---|---|
# | The background changes in only a few ways | it lies near a subspace: $o \approx Uv$ | 2, 5 |
# | Objects cover little of the frame | each foreground pixel costs $\beta$ | 2, 3 |
# | Objects come in one piece | each unit of outline costs $\lambda$ | 3, 4 |
# | Objects stand out, even in a still picture | a *saliency map* $s$ lowers their price | 6 |
#
# MODSM writes all four into one cost, equation (4) of its paper. The unknown $b_i \in [0, 1]$ says
# how far pixel $i$ is *background*, and $Db$ lists its differences between neighbours. The columns
# of $U$ are background pictures, $v$ mixes them, and $U_i v$ is pixel $i$ of the mixture:
#
# $$ \min_{b,\,U,\,v}\ \sum_i \Big[
# \underbrace{\tfrac12 b_i (U_i v - o_i)^2}_{\text{background must fit}}
# + \underbrace{\beta\,(1 - b_i)}_{\text{objects are small}}
# - \underbrace{\alpha\, b_i (1 - s_i)}_{\text{dull is background}} \Big]
# + \underbrace{\lambda \|Db\|_1}_{\text{outlines are short}} $$
#
# You are not meant to digest this yet. Just notice that with the first two terms alone, a pixel
# picks the cheaper of $\tfrac12 (U_i v - o_i)^2$ and $\beta$. That is our second attempt again,
# with $\theta = \sqrt{2\beta}$ and a background that can change. The last term is the real
# change, because it lets neighbours vote. The mask is $b$, rounded:

# %%
mslab.explain("MODSM", 2, 3)

# %% [markdown]
# Each result keeps everything that led to its mask. Compare the residual, the fourth panel, with
# $b$: part of the water is left unexplained by the background, yet it does not reach the mask.


# %% tags=["hide"]
# Widget: inside the detector
def inside(t):
    result = results[t]
    residual = np.sqrt(np.mean(result.frame.residual**2, axis=0))
    return [
        image(result.image, f"frame {t}: o"),
        image(result.background, "background: Uv"),
        heatmap(result.saliency, "saliency: s", (0, 1)),
        heatmap(residual, "residual: |Uv − o|", (0, 0.4)),
        heatmap(result.b, "background score: b", (0, 1)),
        clip.alarms(result.mask, t, "mask: b < 0.5"),
    ]


course.explore(inside, t=clip.slider())

# %% [markdown]
# ## Where it breaks
#
# ### Exercise 1.4: predict a failure
#
# MODSM goes on learning its background, but only from the pixels that it has just called
# background; otherwise it would learn the people. Now a lamp comes on, and every pixel becomes
# much brighter for good. Fifty frames later, which detector has got over it?
#
# - `"a"`: Both MODSM and frame differencing.
# - `"b"`: Only MODSM.
# - `"c"`: Only frame differencing.
# - `"d"`: Neither.

# %% tags=["hide"]
# The check for exercise 1.4 (it holds the answer)
lamp = Exercise(
    "1.4",
    "c",
    mistakes={
        "just after the switch, which pixels has MODSM left to learn from?": "a",
        "how far back does frame differencing remember?": "b",
        "one of the two has forgotten the dark street a frame later.": "d",
    },
    why="Now watch it happen.",
)

# %%
choice = "c"  # SOLUTION
lamp.check(choice)

# %% [markdown] tags=["hint"]
# Think through the first bright frame, and then the second, for each detector.

# %% [markdown] tags=["solution"]
# Frame differencing is wrong for exactly one frame, since it remembers only one. MODSM calls
# nearly every pixel foreground, so it has nothing left to learn from, so it calls nearly every
# pixel foreground in the next frame too. A model that protects itself from objects can lock
# itself out.

# %% [markdown]
# Here is that scene, and one in which a coat nearly matches the wall. To save time we take every
# third frame, and so train on 17 frames rather than 50.

# %%
names = ["light-switch", "camouflage"]
hard = {name: course.load(name, stride=3, pixels=90 * 120) for name in names}
detector = mslab.Detector(mslab.MODSM.replace(training=17))
found = {name: np.array([r.mask for r in detector.run(hard[name].frames)]) for name in hard}

# %% tags=["hide"]
# Widget: two hard scenes
changed = {name: frame_difference(hard[name].grey) > 0.04 for name in hard}


def failures(name, t):
    scene, steps = hard[name], range(len(hard[name]))
    plot = Plot("how much of the frame is reported", "frame", "share of pixels", (0, 60), (0, 1.05))
    plot.line(steps, found[name].mean(axis=(1, 2)), "MODSM")
    plot.line(steps, changed[name].mean(axis=(1, 2)), "frame difference")
    plot.line(steps, np.mean(scene.truth, axis=(1, 2)), "truth", color="black", ls=":").vline(t)
    pictures = [
        image(scene.frames[t], f"frame {t}"),
        scene.alarms(found[name][t], t, scene.scored("MODSM", found[name])),
        scene.alarms(changed[name][t], t, scene.scored("frame difference", changed[name])),
    ]
    return [pictures, [plot]]


course.explore(failures, name=course.choice("scene", hard), t=course.slider("frame", range(60), 48))

# %% [markdown]
# A published method can lose to one line of NumPy. This course shows such places rather than
# steering round them, because each points at the next idea: lesson 7 explains these failures, and
# lesson 11 goes beyond the papers to repair what it can. A second paper, in lessons 8 and 9, takes
# a different road altogether. It models the *motion* of water and leaves as a linear dynamical
# system.
#
# ## Recap
#
# - Change is not the same as a moving object. A frame difference measures speed times contrast,
#   so it leaves holes and ghosts, and reports water.
# - Subtracting a background cures the holes and ghosts. The median finds one because absolute
#   values forgive outliers.
# - $F_1$ weighs false alarms against misses. A threshold only trades the two; knowledge about
#   video reduces both.
# - MODSM states four pieces of such knowledge as one cost, and minimises it for each frame.
#
# **Try it on your own video.** Prop up a phone, film a few seconds of an empty room, and walk
# through. Put the file's path in `SOURCE`, at the top, and run everything again. The lesson reads
# the first 200 frames; `course.load(SOURCE, start=100, stride=2)` picks others.
#
# Next: [2. Video as a matrix, and PCP](02_pcp.ipynb).
