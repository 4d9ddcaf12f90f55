"""sacreBLEU, set up as our signature says."""

from unicodedata import normalize

import regex
from sacrebleu.metrics import BLEU, CHRF, TER

from postedit.tags import TAG

_TER = TER(normalized=True, case_sensitive=True, asian_support=True)
_CHRF = CHRF()
_BLEU = {name: BLEU(effective_order=True, tokenize=name) for name in ("13a", "zh", "char")}
_UNSPLIT = regex.compile(r"[\p{Block=Thai}\p{Block=Hiragana}\p{Block=Katakana}\u31f0-\u31ff\uff66-\uff9f]")


def sacrebleu_scores(mt, post_edit, language=""):
    """TER's edits and words, chrF and BLEU."""
    mt, post_edit = (TAG.sub(r" \g<0> ", normalize("NFC", text)) for text in (mt, post_edit))
    chrf = _CHRF.sentence_score(mt, [post_edit])
    bleu = _BLEU[{"ja": "char", "th": "char", "zh": "zh"}.get(language, "13a")].sentence_score(mt, [post_edit])
    if language in ("ja", "th"):
        mt, post_edit = (_UNSPLIT.sub(r" \g<0> ", text) for text in (mt, post_edit))
    # sacreBLEU tokenises the reference twice, and we do so on both sides.
    ter = _TER.sentence_score(_TER.tokenizer(mt.rstrip()), [post_edit])
    return ter.num_edits, int(ter.ref_length), chrf.score, bleu.score
