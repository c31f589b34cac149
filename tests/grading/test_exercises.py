"""Every exercise of the course passes right answers, and fails wrong ones and mutants."""

from fnmatch import fnmatchcase
from importlib import import_module

import pytest

from ssalab.grading import Exercise, Prediction, specs
from ssalab.grading.answers import module_of
from ssalab.grading.checking import GRADING_SEED, SELF_CHECK_SEED
from ssalab.grading.specification import Effort
from tests.grading.course import checked_by, submitted
from tests.grading.mutants import ir_mutants, python_mutants

NAMES = [name for lesson in specs.lessons() for name in specs.exercises_of(lesson)]
each_exercise = pytest.mark.parametrize("name", NAMES)


def judge(name, answer, seed=SELF_CHECK_SEED):
    return specs.find(name).judge(name, answer, Effort(seed, shrink=False))


def answers_to(name):
    lesson, _, variable = name.partition(".")
    return getattr(import_module(f"tests.grading.answers.lesson{lesson}"), variable)


def solution_to(name):
    return submitted("solutions", name[:2])[name]


@pytest.mark.parametrize("lesson", specs.lessons())
def test_the_assignment_checks_each_of_at_least_four_exercises(lesson):
    exercises = specs.exercises_of(lesson)
    assert list(submitted("solutions", lesson)) == list(exercises)
    assert len(exercises) >= 4
    assert all(len(exercise.hints) >= 2 for exercise in exercises.values())


@each_exercise
def test_the_solution_passes_and_the_stub_is_not_attempted(name):
    for seed in (SELF_CHECK_SEED, GRADING_SEED):
        assert (feedback := judge(name, solution_to(name).answer, seed)), feedback
    feedback = judge(name, submitted("exercises", name[:2])[name].answer)
    assert feedback.status == "not attempted", feedback


@each_exercise
def test_different_right_answers_pass(name):
    right = answers_to(name).right
    assert len(set(map(repr, right))) >= 2
    for number, answer in enumerate(right):
        seed = (SELF_CHECK_SEED, GRADING_SEED)[number % 2]
        assert (feedback := judge(name, answer, seed)), f"right[{number}]\n{feedback}"


@each_exercise
def test_wrong_answers_fail_for_their_own_reason(name):
    answers = answers_to(name)
    assert len(answers.wrong) >= 2
    for seed in (SELF_CHECK_SEED, GRADING_SEED):
        for number, (answer, words) in enumerate(answers.wrong):
            feedback = judge(name, answer, seed)
            assert feedback.status == "not yet", f"wrong[{number}], seed {seed}\n{feedback}"
            said = "\n".join(str(finding) for finding in feedback.findings if not finding.holds)
            assert words and (seed == GRADING_SEED or words in said), f"wrong[{number}]\n{said}"
        feedback = judge(name, answers.hard_coded, seed)
        assert feedback.status == "not yet" and feedback.findings[0].aspect != "Answer", feedback


def mutants_of(name):
    exercise, solution = specs.find(name), solution_to(name)
    if isinstance(exercise, Exercise):
        yield from ir_mutants(module_of(solution.answer, exercise.may_use))
        return
    for description, code in python_mutants(solution.cell):
        variables = dict(solution.variables)
        exec(code, variables)
        yield description, dict(checked_by(solution.check_cell, variables))[name]


@pytest.mark.parametrize("name", [n for n in NAMES if not isinstance(specs.find(n), Prediction)])
def test_a_mutant_passes_only_if_it_is_known_to_be_right(name):
    """No search can show that a mutant is right, so each survivor needs a written reason."""
    reasons = answers_to(name).equivalent
    mutants = list(mutants_of(name))
    survivors = [(what, mutant) for what, mutant in mutants if judge(name, mutant)]
    patterns = {key: key.replace("[", "[[]") for key in reasons}
    excused = {
        what: key for what, _ in survivors for key in reasons if fnmatchcase(what, patterns[key])
    }
    unexplained = [what for what, _ in survivors if what not in excused]
    assert not unexplained, "\n".join(["these mutants pass:", *unexplained])
    assert set(excused.values()) == set(reasons), "a reason is given for a mutant that fails"
    assert len(survivors) < len(mutants) or not mutants
    for what, mutant in survivors:  # Other inputs put each reason to the test.
        assert (feedback := judge(name, mutant, GRADING_SEED)), f"{what}\n{feedback}"
