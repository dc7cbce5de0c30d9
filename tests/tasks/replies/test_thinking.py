import pytest

from dialectgap.tasks.replies.thinking import open_thought, without_thinking

FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
MARKERS = [
    ("<think>", "</think>"),
    ("<Thinking>\n", "\n</Thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", FINAL),
    ("analysis", "assistantfinal"),
]


@pytest.mark.parametrize(("opens", "closes"), MARKERS)
def test_a_thought_is_removed_whether_whole_unopened_or_unclosed(opens, closes):
    assert without_thinking(f"{opens}Maybe red.{closes}Blue") == "Blue"
    assert without_thinking(f"Maybe red.{closes}Blue") == "Blue"
    assert without_thinking(f"{opens}The answer is red.") == ""


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Blue<reasoning>Not red.</reasoning>", "Blue"),
        ("<think>a</think><think>b</think>Blue", "Blue"),
        ("<think><reasoning>a</reasoning> Red", ""),
        ("<think>I must end with </think> soon. Red?</think>Blue", "Blue"),
        ("<|channel|>final<|message|>Blue<|return|>", "Blue"),
        ("Here is my thought process: red. Here is my response:Blue", "Blue"),
        ("Here is my thought process: The answer is red.", ""),
        ("Blue. Here is my response: why not?", "Blue. Here is my response: why not?"),
        ("analysis", "analysis"),
        ("analysis of the text: Blue", "analysis of the text: Blue"),
    ],
)
def test_what_stands_outside_thoughts_is_kept(reply, expected):
    assert without_thinking(reply) == expected


@pytest.mark.parametrize(
    ("prompt", "marker"),
    [
        ("<turn>model\n<think>\n", "<think>"),
        ("<turn>model\n<|channel>thought\n", "<|channel>thought"),
        ("<turn>model\n<think>\n\n</think>\n\n", ""),
        ("Reason in <think> tags.<turn>model\n", ""),
    ],
)
def test_a_prompt_can_leave_a_thought_open(prompt, marker):
    assert open_thought(prompt) == marker
