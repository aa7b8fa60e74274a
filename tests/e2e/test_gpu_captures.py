"""What an H100 delivered: traces of the programs of tests/cuda, and CUPTI's own records."""

import gpu_truths as truths
import pytest
from harness import ROOT

CAPTURES = ROOT / "tests/traces/gpu"


def stored(*words):
    return CAPTURES / f"{'-'.join(words)}.tks"


@pytest.mark.parametrize("name", ["diamond", "diamond-polling"])
def test_the_diamond_of_events(shell, name):
    truths.assert_diamond(shell, stored(name))


@pytest.mark.parametrize("capture", sorted(CAPTURES.glob("cupti-*.txt")), ids=lambda path: path.stem)
def test_cuptis_own_records_are_decoded(shell, capture):
    truths.assert_records_of_a_diamond(shell, capture.read_text())


def test_the_runtimes_calls_are_decoded_and_tied_to_their_operations(shell):
    records = truths.decoded(shell, (CAPTURES / "runtime_user.txt").read_text())
    calls = {record["correlation"]: record["name"] for record in records if record["kind"] == 0}
    launches = [calls[record["correlation"]] for record in records if record["bytes"]]
    assert launches == ["cudaMemsetAsync", "cudaMemcpyAsync", "cudaMemcpy"]
    truths.assert_runtime_user(shell, stored("runtime_user"))


def test_training_waits_for_its_launches(shell):
    summary = shell.ask("summary", stored("training"), "--region", "steps")
    assert summary["findings"][0]["id"] == "launch-bound" and summary["replay_error"] < 0.05
    assert (summary["time"]["unknown_ns"], summary["warnings"]) == (0, [])


def test_starpus_pipelined_tasks_own_their_kernels(shell):
    truths.assert_starpu_cholesky(shell, stored("starpu"))


def test_the_diamond_of_a_graph(shell):
    truths.assert_graph_diamond(shell, stored("graph_diamond"))


@pytest.mark.parametrize("finding, flawed, mended", truths.FLAWS_AND_TWINS)
def test_a_finding_fires_on_its_flaw_and_not_on_the_twin(shell, finding, flawed, mended):
    share = truths.promised_over_real_gain(shell, finding, stored(*flawed), stored(*mended))
    # With three streams, the twin's kernels overlap one another too.
    assert (0.5 if finding == "exposed-transfers" else 0.9) < share < 1.1


def test_a_pageable_copy_that_returns_early_is_no_oddity_and_an_unknown_link_is_said(shell):
    summary = truths.timed_part(shell, stored("link-unknown"))
    assert summary["warnings"] == [] and "the link is unknown" in str(summary["findings"])


def test_a_launch_that_is_missing_is_said_to_be(shell):
    (warning,) = shell.ask("summary", stored("launch-unseen"))["warnings"]
    assert "which call launched 1 GPU operation" in warning
