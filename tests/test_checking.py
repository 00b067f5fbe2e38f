from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import mslab
from mslab import D, InputError, Operator, Penalty, PixelCost, TotalVariation, check_term, examples


def l1(c, frame):
    return np.abs(c).sum()


def soft(z, step, frame):
    return np.sign(z) * np.maximum(np.abs(z) - step, 0)


def half_square(c, frame):
    return (c**2).sum() / 2


def every_other_pixel(frame):
    return sparse.eye(frame.previous_b.size, format="csr")[::2]


@pytest.mark.parametrize(
    "term",
    [
        examples.TEMPORAL_CONSISTENCY,
        examples.EDGE_AWARE_TV,
        examples.ISOTROPIC_TV,
        examples.GROUP_SPARSITY,
        Penalty(l1, soft, D),
        Penalty(half_square, lambda z, step, frame: z / (1 + step), every_other_pixel),
        Penalty(l1, lambda z, step, frame: soft(z.astype(np.float32), step, frame), name="single"),
    ],
    ids=lambda term: term.name,
)
def test_right_terms_pass(term):
    assert f"{term.name!r} passed" in repr(check_term(term))


def wrong_in_one_corner(z, step, frame):
    c = soft(z, step, frame)
    c[-1, -1] += 0.5
    return c


@pytest.mark.parametrize(
    ("value", "prox", "hint"),
    [
        (l1, lambda z, step, frame: soft(z, step / 2, frame), "lost factor"),
        (l1, lambda z, step, frame: soft(z, 1.05 * step, frame), "direct minimisation"),
        (l1, lambda z, step, frame: soft(z, 0.3, frame), "ignore step"),
        (l1, lambda z, step, frame: z, "ignore step"),
        (l1, lambda z, step, frame: z * (np.abs(z) > step), "direct minimisation"),
        (l1, lambda z, step, frame: z - step * np.sign(z), "direct minimisation"),
        (l1, lambda z, step, frame: np.maximum(z - step, 0), "direct minimisation"),
        (l1, wrong_in_one_corner, "direct minimisation"),
        (half_square, lambda z, step, frame: z / (1 + 2 * step), "lost factor"),
        (examples.group_norm, lambda z, step, frame: 1 - soft(1 - z, step, frame), "minimis"),
    ],
)
def test_a_wrong_prox_is_rejected(value, prox, hint):
    with pytest.raises(InputError, match=f"prox of the term 'mine'.*{hint}"):
        check_term(Penalty(value, prox, name="mine"))


def test_the_anisotropic_prox_is_rejected_for_the_isotropic_value():
    with pytest.raises(InputError, match="does not minimise"):
        check_term(replace(examples.ISOTROPIC_TV, prox=soft))


def doubled_in_place(b):
    b *= 2
    return b


@pytest.mark.parametrize(
    ("operator", "fault"),
    [
        (Operator(D.forward, lambda c: -D.adjoint(c)), "adjoint"),
        (Operator(lambda b: np.roll(b, 1, 1) - b, lambda c: np.roll(c, 1, 1) - c), "adjoint"),
        (
            Operator(D.forward, lambda c: (np.roll(c[0], 1, 1) + np.roll(c[1], 1, 0)) - c.sum(0)),
            "borders",
        ),
        (Operator(lambda b: 1 - b, lambda c: -c), "not linear"),
        (Operator(doubled_in_place, lambda c: 2 * c), "changes its argument"),
        (Operator(D.forward, lambda c: c), "shape"),
    ],
)
def test_a_wrong_operator_is_rejected(operator, fault):
    with pytest.raises(InputError, match=f"operator of the term 'mine'.*{fault}"):
        check_term(Penalty(l1, soft, operator, name="mine"))


def scribbles(frame):
    frame.residual[:] = 0
    return frame.previous_b


@pytest.mark.parametrize(
    ("term", "fault"),
    [
        (PixelCost(lambda frame: frame.image, name="mine"), "shape"),
        (PixelCost(lambda frame: np.full(frame.shape, np.nan), name="mine"), "NaN"),
        (PixelCost(scribbles, name="mine"), "changes frame.residual"),
        (TotalVariation(edges=lambda frame: -np.ones((2, *frame.shape)), name="mine"), "negative"),
        (Penalty(lambda c, frame: np.sqrt(np.abs(c)).sum(), soft, name="mine"), "not convex"),
        (Penalty(lambda c, frame: np.abs(c), soft, name="mine"), "shape"),
    ],
)
def test_other_faults_name_the_term(term, fault):
    with pytest.raises(InputError, match=f"'mine'.*{fault}"):
        check_term(term)


def test_a_bare_function_is_refused():
    with pytest.raises(InputError, match="PixelCost"):
        check_term(examples.stays_put)


def test_a_constant_cost_is_pointed_out():
    assert "threshold" in repr(check_term(PixelCost(lambda frame: np.ones(frame.shape))))


def test_a_frame_of_ones_own_fixes_the_size(rng):
    frame = next(mslab.Detector(mslab.BAL).run(rng.random((3, 10, 12)))).frame
    assert "adjoint" in repr(check_term(Penalty(l1, soft, rng.random((7, 120))), frame))
