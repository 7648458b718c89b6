import gzip
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.collect import malay_scores
from saring.collect.filters.language.naive_bayes import TWEET_COUNTS
from saring.core.tables import read_table

MALAY = [
    "Kerajaan akan mengumumkan bantuan kepada mangsa banjir esok",
    "xde org pn kt umah, sy tggu kt luar je la",
    "meeting tu cancel ke? I dah sampai office dah ni",
    "hangpa pi mana tadi, awat tak habaq",
    "bakpo demo tok mari, ambo tunggu sokmo",
    "kamek sik tauk nya ada sitok",
    "lambaaaat gilaaa kawan2 aku ni",
    "𝐚𝐤𝐮 𝐭𝐚𝐤 𝐧𝐚𝐤 𝐩𝐞𝐫𝐠𝐢",
    "takpe la, الحمد لله semua dah selamat sampai",
]
NOT_MALAY = [
    "gue nggak ngerti kenapa dia marah banget",
    "Pemerintah bilang harga bensin bisa naik karena kurs dolar",
    "aku ora ngerti kowe arep lungo nang endi",
    "abdi teu acan tuang ti kamari",
    "hindi ko alam kung saan siya pumunta kahapon",
    "the bus was late again this morning",
    "no sé dónde dejé las llaves del coche",
    "je ne sais pas où tu es",
    "bugün hava çok güzel, dışarı çıkalım",
    "sijui kwa nini watoto hawajafika shuleni leo",
    "hôm nay trời đẹp quá đi chơi thôi",
    "mujhe nahi pata tum kahan ja rahe ho",
    "今天天气很好",
    "今日は雨が降っています",
    "오늘 날씨가 좋네요",
    "இன்று மழை பெய்கிறது",
    "วันนี้อากาศดีมาก",
    "الجو جميل اليوم",
    "сегодня хорошая погода",
    "12345 67890",
    "https://t.co/abc @tak_nak",
    "",
]


@pytest.mark.parametrize("texts", [MALAY, NOT_MALAY])
def test_malay_in_all_its_forms_is_told_from_other_languages(texts):
    scores = zip(texts, malay_scores(texts), strict=True)
    assert [text for text, score in scores if (score >= 0.5) != (texts is MALAY)] == []


def test_no_texts_and_huge_words_are_scored():
    assert malay_scores([]) == []
    assert malay_scores(["qz" * 15_000])[0] < 0.5


@pytest.mark.slow
@given(st.lists(st.text() | st.sampled_from(MALAY), max_size=5))
def test_a_score_is_a_share_and_owes_nothing_to_other_posts(texts):
    scores = malay_scores(texts)
    assert all(0 <= score <= 1 for score in scores)
    assert scores[-1:] == pytest.approx(malay_scores(texts[-1:]))


def test_the_shares_kept_of_real_posts(data):
    rows = [row.cells for row in read_table(data / "language/dev.csv").all_rows()]
    scores = malay_scores(row["text"] for row in rows)

    def kept(*sources):
        of_sources = [s for s, row in zip(scores, rows, strict=True) if row["source"] in sources]
        return sum(score >= 0.5 for score in of_sources) / len(of_sources)

    assert kept("manglish-my", "manglish-cm") >= 0.95
    assert kept("indonesian-emotion") <= 0.04
    assert max(kept("davidson"), kept("tagalog-election")) <= 0.03


@pytest.mark.slow
def test_the_script_rebuilds_the_shipped_counts(data, tmp_path):
    script = Path(__file__).parents[3] / "scripts/build_language_weights.py"
    out = tmp_path / "words.tsv.gz"
    subprocess.check_call([sys.executable, script, data / "raw/mixed-tweets.csv", "--output", out])
    same = gzip.decompress(out.read_bytes()) == gzip.decompress(TWEET_COUNTS.read_bytes())
    assert same
