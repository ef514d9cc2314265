import pytest
from hypothesis import given
from hypothesis import strategies as st

from wvbench.tasks.tokens import tokenizer


@pytest.mark.parametrize(
    ("kind", "text", "tokens"),
    [
        ("words", "Don’t go, it's well-made!", "Do n't go , it 's well-made !"),
        ("words", "do n't pay $3.50...(O'Neill)", "do n't pay $ 3.50 ... ( O'Neill )"),
        ("words", "फ़िल्म अच्छी है।", "फ़िल्म अच्छी है ।"),
        ("whitespace", "mr. x,y", "mr. x,y"),
        ("jieba", "我喜欢电影", "我 喜欢 电影"),
    ],
)
def test_tokens(kind, text, tokens):
    if kind == "jieba":
        pytest.importorskip("jieba")
    assert tokenizer(kind, [text])(text) == tokens.split()


@given(st.text("ab1nt's-.,]\\^ "))
def test_no_character_is_lost(text):
    assert "".join(tokenizer("words", [text])(text)) == text.replace(" ", "")
