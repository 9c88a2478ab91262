import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lipread import ModelError
from lipread.training.weights_file import read_weights

BOTH_FORMATS = pytest.mark.parametrize("zipped", [True, False])


def saved(path, content, zipped):
    torch.save(content, path, _use_new_zipfile_serialization=zipped)
    return path


@BOTH_FORMATS
def test_views_types_and_parameters_come_back_as_saved(tmp_path, zipped):
    whole = torch.arange(24.0).reshape(4, 6)
    weights = torch.nn.BatchNorm1d(3).state_dict()
    weights.update(whole=whole, view=whole.T[1:, ::2], half=whole.half(), empty=torch.zeros(0, 2))
    weights.update(parameter=torch.nn.Parameter(whole.double()))
    found = read_weights(saved(tmp_path / "w.pth", weights, zipped))
    torch.testing.assert_close(found, dict(weights), rtol=0, atol=0)


@BOTH_FORMATS
def test_code_in_a_file_is_not_run(tmp_path, zipped):
    class Toucher:
        def __reduce__(self):
            return (tmp_path / "touched").touch, ()

    with pytest.raises(ModelError, match="runs no code"):
        read_weights(saved(tmp_path / "w.pth", {"x": Toucher()}, zipped))
    assert not (tmp_path / "touched").exists()


@BOTH_FORMATS
@given(share=st.floats(0, 0.999))
def test_a_file_cut_off_anywhere_is_refused(tmp_path_factory, zipped, share):
    path = saved(tmp_path_factory.getbasetemp() / "cut.pth", torch.nn.Linear(9, 9).state_dict(), zipped)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ModelError, match="damaged"):
        read_weights(path)
