from argon2 import extract_parameters
from argon2.profiles import RFC_9106_LOW_MEMORY


def test_outside_the_tests_a_password_is_hashed_at_the_recommended_cost(usual_hasher):
    assert extract_parameters(usual_hasher.hash("a long password")) == RFC_9106_LOW_MEMORY
