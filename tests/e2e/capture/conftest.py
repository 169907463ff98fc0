import pytest
from exchanges import Scripted
from mock_provider import MockProvider


@pytest.fixture
def scripted(project):
    with MockProvider() as provider:
        yield Scripted(project, provider)
