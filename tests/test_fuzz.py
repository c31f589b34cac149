from hypothesis import given, note, settings
from hypothesis import strategies as st

from tests import fuzzing

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
randoms = st.randoms(use_true_random=True)


@seeded
@given(randoms)
def test_damaged_programs_are_read_or_refused(random):
    for _ in range(25):
        note(text := fuzzing.damaged_program(random))
        fuzzing.check_program(text, random, native_share=0.3)


@seeded
@given(randoms)
def test_damaged_pipelines_are_read_or_refused(random):
    for _ in range(10):
        note(text := fuzzing.damaged_pipeline(random))
        fuzzing.check_pipeline(text)
