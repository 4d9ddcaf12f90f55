"""HTER, chrF and BLEU, with sacreBLEU's results, save that an untouched proposal has no edits."""

from postedit.scores.batch import CorpusScores, Scores, corpus_scores, score_pairs, signature
from postedit.scores.tokens import tokenise, tokenise_all

__all__ = ["CorpusScores", "Scores", "corpus_scores", "score_pairs", "signature", "tokenise", "tokenise_all"]
