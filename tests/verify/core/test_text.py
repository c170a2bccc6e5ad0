import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrate.verify.compare.text import same_text

OLD_VARIABLE = "Variable containing:\n1.00000e-02 *\n  1.2345 -2.0000\n[torch.FloatTensor of size 1x2]\n"


@pytest.mark.parametrize(
    ("original", "port"),
    [
        ("loss 0.123456", "loss 0.123457"),
        ("loss 0.333333333333", "loss 0.3333333432674408"),
        ("0.125", "0.126"),
        ("3", "3.0"),
        ("('size', (2L, 3L), u'x')", "size torch.Size([2, 3]) x"),
        ("{'b': 1, 'a': 2}", "{'a': 2, 'b': 1}"),
        ("[0.5, 1.5]", "[np.float32(0.5), np.float32(1.5)]"),
        ("tensor([1, 0], dtype=torch.uint8)", "tensor([ True, False])"),
        ("tensor(0.5000, grad_fn=<MeanBackward1>)", "tensor(0.5000, grad_fn=<MeanBackward0>)"),
        ("<AddBackward1 object at 0x7f00>", "<AddBackward0 object at 0x7f80>"),
        ("tensor(0.5000)", "0.50001"),
        (OLD_VARIABLE, "tensor([[ 0.0123, -0.0200]], requires_grad=True)"),
        ("x: \n(0 ,.,.) = \n  1  2\n[torch.LongTensor of size 1x1x2]\n", "x:  tensor([[[1, 2]]])"),
        ("torch 0.3.1.post2", "torch 2.14.1+cu130"),
        ("2018-03-01 10:00:01,123 step 4", "2026-12-25 06:00:59,001 step 4"),
        ("Namespace(a=1, lr=0.1)", "Namespace(lr=0.1, a=1)"),
    ],
)
def test_changed_reprs_and_rounding_are_no_difference(original, port):
    assert same_text(original, port)


@pytest.mark.parametrize(
    ("original", "port"),
    [
        ("100000", "100001"),
        ("12345678901234567890", "12345678901234567891"),
        ("0.5", "0.6"),
        ("74", "74.07"),
        ("1e-05", "2e-05"),
        ("0.125", "0.127"),
        ("-1", "1"),
        ("nan", "0.0"),
        ("[1, 2]", "[2, 1]"),
        ("[1, 2]", "<map object at 0x7f00>"),
        ("[1, 2]", "[tensor(1), tensor(2)]"),
        ("##..", "#..."),
        ("<AddBackward1 object at 0x7f00>", "None"),
        ("cat", "dog"),
        ("tensor([1, 2])", "tensor([1, 2, 3])"),
        (OLD_VARIABLE, "tensor([[ 1.2345, -2.0000]])"),
    ],
)
def test_other_values_are(original, port):
    assert not same_text(original, port)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.floats(0.1, 1e6), st.sampled_from(["{!r}", "{:.6f}", "{:.5e}", "tensor({:.4f})"]))
def test_a_number_matches_its_roundings_and_not_two_percent_more(number, form):
    assert same_text(form.format(number), repr(number))
    assert not same_text(form.format(number), repr(number * 1.02))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("0123456789.e-+ \n[](){},:tensor"))
def test_any_text_matches_itself_indented(text):
    assert same_text(text, " " + text)
