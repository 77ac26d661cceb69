import golden
import pytest
from helpers import contents


@pytest.mark.slow
@pytest.mark.parametrize("platform", golden.PLATFORMS)
def test_the_configs_of_tiny_are_the_reviewed_ones(platform):
    reviewed, written = contents(golden.FOLDER / platform), golden.configs(platform)
    assert sorted(written) == sorted(reviewed)
    for name, text in written.items():
        assert text == reviewed[name].decode(), f"{name}: run `make golden`, and review the change"
