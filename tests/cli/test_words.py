"""`--vocab` and `--labels`, run in each target's real runtime."""

import numpy as np
import onnxruntime
import pytest
from program import CASES, require_runtime, run
from score import SUFFIX, Runtime

CLASSIFIER = CASES / "text/conv-script"
VOCABULARY = (CLASSIFIER / "vocab.txt").read_bytes()
LABELS = ["alarm", "météo", "", "play music"]


def convert(here, output, vocabulary=VOCABULARY, labels=LABELS, status=0):
    (here / "vocab.txt").write_bytes(vocabulary)
    (here / "labels.txt").write_bytes("".join(f"{label}\n" for label in labels).encode())
    lists = ["--vocab", "tokens=vocab.txt", "--labels", "output=labels.txt"]
    return run("convert", CLASSIFIER / "model.pt", "-o", output, *lists, status=status)


@pytest.mark.parametrize("target", ["onnx", "caffe2", "predictor"])
def test_repeated_and_empty_lines_keep_ids_and_the_best_class_is_named(target, here):
    # The case's words but for two that it does not use, which become a repeat and an empty line.
    case = np.load(CLASSIFIER / "run0.npz")
    output = here / f"net{SUFFIX[target]}"
    summary = convert(here, output, VOCABULARY.replace(b"\nUp\n", b"\nset\n").replace(b"new york", b"")).stdout
    if target == "onnx":
        scores, labels = onnxruntime.InferenceSession(output).run(
            ["output", "output.label"], {"tokens": case["input_0"]}
        )
    else:
        assert "tokens_str:value" in summary
        require_runtime("caffe2")
        scores, labels = Runtime(target).run(output, CLASSIFIER / "run0.npz").values()
    np.testing.assert_allclose(scores, case["output_0"], atol=1e-5)
    assert list(labels) == [LABELS[best] for best in case["output_0"].argmax(-1)]


@pytest.mark.parametrize(
    "saved",
    [VOCABULARY.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + VOCABULARY, VOCABULARY[:-1]],
    ids=["crlf", "byte-order mark", "no last newline"],
)
def test_the_way_a_file_was_saved_makes_no_difference(saved, here):
    convert(here, "clean.onnx")
    convert(here, "saved.onnx", saved)
    assert (here / "saved.onnx").read_bytes() == (here / "clean.onnx").read_bytes()


@pytest.mark.parametrize(
    "vocabulary, labels, message",
    [
        (b"<unk>\ncaf\xe9\n", LABELS, "line 2 of `vocab.txt` is not UTF-8"),
        ("<unk>\nset\n".encode("utf-16-le"), LABELS, "line 1 of `vocab.txt` is not UTF-8"),
        (b"<unk>\rset\r", LABELS, "CR alone"),
        (b"", LABELS, "`vocab.txt` is empty"),
        (VOCABULARY + b"more\n", LABELS, "has 15 words, but the embedding has 14 rows"),
        (VOCABULARY, LABELS[:3], "there are 3 labels, but the output `output` has 4 classes"),
    ],
)
def test_a_list_that_does_not_fit_is_refused(vocabulary, labels, message, here):
    assert message in convert(here, "net.onnx", vocabulary, labels, status=1).stderr
    assert not (here / "net.onnx").exists()
