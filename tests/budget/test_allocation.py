import pytest

from codectx.budget import BudgetError, Profile
from codectx.budget.allocation import Claim, allocate
from codectx.budget.limits import Allowance, ModelLimits, allowance_for
from codectx.budget.profile import split_for


@pytest.mark.parametrize(("window", "history", "retrieval"), [(128_000, 48_590, 64_209), (32_000, 8_320, 8_479)])
def test_worked_example(window, history, retrieval):
    allowance = allowance_for(limits=ModelLimits(window), reserve_output=4_000, margin=3_000)
    claims = [Claim("history", want=60_000, floor=4_000), Claim("retrieval", want=80_000, floor=2_500)]
    allocation = allocate(allowance.budget, claims, fixed=8_200)
    assert allocation.grants == {"history": history, "retrieval": retrieval}
    assert allocation.remainder == 1


@pytest.mark.parametrize(
    ("claims", "options", "grants"),
    [
        pytest.param([Claim("a", 900, 700), Claim("b", 900, 400)], {}, [900, 0], id="dropped, not starved"),
        pytest.param([Claim("a", 2000, 900), Claim("b", 100, 400)], {}, [900, 100], id="a floor stops at the want"),
        pytest.param([Claim("a", 5000, ratio=60), Claim("b", 100, ratio=40)], {}, [900, 100], id="borrowing"),
        pytest.param(
            [Claim("a", 5000, ratio=60), Claim("b", 100, ratio=40)], {"borrow": False}, [600, 100], id="strict"
        ),
        pytest.param(
            [Claim("a", 5000, ratio=60), Claim("b", 5000, ratio=40)], {"fixed": 500}, [300, 200], id="scaled together"
        ),
        pytest.param([Claim("a", 5000, ratio=10), Claim("b", 50, 50, ratio=0)], {}, [1000, 0], id="ratio 0 waits"),
        pytest.param([Claim("a", 700, ratio=10), Claim("b", 900, ratio=0)], {}, [700, 300], id="ratio 0 gets the rest"),
        pytest.param([Claim("a", 5000, ratio=50), Claim("b", 77, ratio=50)], {"step": 64}, [896, 77], id="rounding"),
    ],
)
def test_grants(claims, options, grants):
    assert list(allocate(1000, claims, **options).grants.values()) == grants


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, Allowance(16_000)),
        ({"budget": 8_000, "reserve_output": 4_000}, Allowance(8_000, 0, 4_000)),
        ({"limits": ModelLimits(100_000), "reserve_output": "20%"}, Allowance(77_500, 7_750, 20_000)),
        ({"limits": ModelLimits(100_000, 2_500), "reserve_output": 9_000}, Allowance(95_000, 9_500, 2_500)),
        ({"limits": ModelLimits(100_000, input=50_000)}, Allowance(50_000, 5_000)),
        ({"limits": ModelLimits(100_000), "budget": 8_000}, Allowance(8_000)),
        ({"limits": ModelLimits(4_000), "budget": 8_000}, Allowance(3_900, 390)),
    ],
)
def test_allowance(arguments, expected):
    assert allowance_for(**arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 0}, "is 0"),
        ({"budget": -5}, "is -5"),
        ({"limits": ModelLimits(4_096), "reserve_output": 4_096}, "4,096 are reserved"),
        ({"reserve_output": "lots"}, "'lots'"),
        ({"reserve_output": "nan%"}, "'nan%'"),
    ],
)
def test_impossible_limits_give_the_numbers(arguments, message):
    with pytest.raises(BudgetError, match=message):
        allowance_for(**arguments)


def test_the_phase_splits_first_then_evidence_then_the_task():
    profile = split_for(Profile(ratios={"code": 60, "deps": 20, "history": 20}), "executing", has_evidence=True)
    expected = {"system": 15, "history": 25, "tools": 40, "evidence": 6, "code": 10.5, "deps": 3.5}
    assert profile.ratios == pytest.approx(expected)
