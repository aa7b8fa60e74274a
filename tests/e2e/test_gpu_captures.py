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


def test_the_diamond_of_a_graph(shell):
    truths.assert_graph_diamond(shell, stored("graph_diamond"))


@pytest.mark.parametrize("finding, flawed, mended", truths.FLAWS_AND_TWINS)
def test_a_finding_fires_on_its_flaw_and_not_on_the_twin(shell, finding, flawed, mended):
    share = truths.promised_over_real_gain(shell, finding, stored(*flawed), stored(*mended))
    # The traces do not tell the link, which is PCIe 5; and with three streams, the kernels overlap one another too.
    assert {"pageable-copies": 0.25, "exposed-transfers": 0.5}.get(finding, 0.9) < share < 1.1


def test_a_pageable_copy_that_returns_early_is_no_oddity_and_an_unknown_link_is_said(shell):
    summary = truths.timed_part(shell, stored("pageable_copies"))
    assert summary["warnings"] == [] and "the link is unknown" in str(summary["findings"])


def test_a_launch_that_is_missing_is_said_to_be(shell):
    (warning,) = shell.ask("summary", stored("launch-unseen"))["warnings"]
    assert "which call launched 1 GPU operation" in warning
