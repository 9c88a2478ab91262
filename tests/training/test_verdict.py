import pytest

from lipread.training.verdict import Scores, Verdict


@pytest.mark.parametrize(
    ("right", "kept_back", "listed", "good_for"),
    [
        (9, 13, 144, "choosing among"),
        (7, 13, 144, "guessing among"),
        (1, 13, 144, "nothing yet"),
        (1, 2, 144, "nothing yet"),
        (5, 13, 3, "nothing yet"),
    ],
)
def test_a_model_far_above_chance_is_not_called_useless(right, kept_back, listed, good_for):
    verdict = Verdict(6.5, 130, 0, None, kept_back, listed, None, None, Scores(1.0, right / kept_back, None, {}))
    assert verdict.lines()[-2].startswith(f"Good for: {good_for}")
    assert verdict.useful == (good_for != "nothing yet")
