"""What speaks for each word that could come next, as a row of numbers for `assist.ranking`.

After any change to the columns, fit the ranking again.
"""

from collections.abc import Sequence

import numpy as np

from assist.experience import Experience
from assist.lattice import END, Lattice
from assist.tokens import is_word


class Evidence:
    def __init__(self, lattice: Lattice, weights: Sequence[float], experience: Experience) -> None:
        """`weights` gives each path's say, and adds up to 1."""
        self._lattice, self._experience = lattice, experience
        self._weights = np.array(weights)
        paths, self._size = len(weights), len(lattice.vocabulary)
        self._rows, self._places = np.nonzero(lattice.on_path)
        self._words = lattice.words[lattice.on_path]
        self._cells = self._rows * self._size + self._words
        self._counts = np.bincount(self._cells, minlength=paths * self._size).reshape(paths, -1)
        # The three words before each place, and how often its own word has come before on the path.
        before = np.pad(lattice.words, ((0, 0), (3, 0)))
        self._before = np.stack([before[self._rows, self._places + 3 - back] for back in (1, 2, 3)])
        order = np.argsort(self._cells, kind="stable")
        self._repeat = np.empty_like(order)
        self._repeat[order] = np.arange(len(order)) - np.searchsorted(self._cells[order], self._cells[order])
        present = self._counts > 0
        self._presence = self._weights @ present
        self._agreement = present @ self._presence / present.sum(axis=1)
        self._traits = np.array([self._traits_of(word) for word in lattice.vocabulary])

    def weigh(self, typed: Sequence[str], costs: np.ndarray) -> tuple[list[str], np.ndarray]:
        """The folded words that could follow the typed ones, and a row for each."""
        lattice, history = self._lattice, (END, END, END, *typed)
        tallies = [self._experience.following(history[len(history) - n :]) for n in (2, 1, 0)]
        learned = dict.fromkeys(word for tally in tallies for word in tally.commonest if word not in lattice.numbers)
        words = [*lattice.vocabulary, *learned]
        from_paths, situation = self._from_paths(history, costs)
        counts = np.array([[tally.counts.get(word, 0) for word in words] for tally in tallies], float).T
        totals = np.array([tally.total for tally in tallies])
        situation += [*np.log1p(totals[:2]) / 4, not typed, not is_word(history[-1]), len(self._weights) ** -0.5]
        own = np.zeros((len(words), from_paths.shape[1]))
        own[: self._size] = from_paths
        traits = np.vstack([self._traits, *map(self._traits_of, learned)])
        again = np.array([word in history[-2:] and word != END for word in words])
        shares = counts / (totals + 1)
        columns = [
            own,
            traits,
            again,
            np.sqrt(shares),
            np.log1p(counts[:, :2]) / 2,
            np.tile(situation, (len(words), 1)),
        ]
        return words, np.column_stack(columns)

    def _from_paths(self, history: tuple[str, ...], costs: np.ndarray) -> tuple[np.ndarray, list[float]]:
        lattice, rows = self._lattice, self._rows
        numbers = np.array([lattice.numbers.get(word, -1) for word in history])
        used = np.bincount(numbers[numbers > 0], minlength=self._size)
        errors = costs[0].min(axis=1)
        own_excess = (costs[0] - errors[:, None])[lattice.on_path]
        excess = costs[1][lattice.on_path] - costs[1].min()
        unused = self._repeat >= used[self._words]
        follows = np.logical_and.accumulate(self._before == numbers[:-4:-1, None])
        # Words may have moved: how many that are still unused stand before this one, and how far is it overall?
        passed: np.ndarray = np.cumsum(unused) - unused
        passed -= passed[np.searchsorted(rows, rows)]
        distance = np.abs(self._places - (len(history) - 3))
        near = np.exp(-own_excess)
        # By the lattice's edit distance, by the path's own, by the last one to three words, and by what is unused.
        at_places = np.stack([
            excess < 1e-9, np.exp(-excess), near, near**3, np.exp(-own_excess / 3), near * unused,
            *follows, follows[0] * unused, follows[0] * np.sqrt(near), unused, unused * 0.6**passed, 0.8**distance,
        ])  # fmt: skip
        by_path: np.ndarray = np.zeros((len(at_places), len(errors) * self._size))
        for best, values in zip(by_path, at_places, strict=True):
            np.maximum.at(best, self._cells, values)
        by_path = by_path.reshape(len(at_places), len(errors), -1)
        # A path that has fitted the typing so far, and agrees with the others, has more say.
        fit = self._weights * np.exp(4 * self._agreement - 0.5 * (errors - errors.min()))
        votes = fit / fit.sum() @ by_path
        columns = [votes.T, np.sqrt(self._weights @ by_path).T, self._presence, used > 0]
        # The same for every word: how strong the best votes of the lattice and of the last words are, and the errors.
        situation = [*votes[[0, 6, 7]].max(axis=1), errors.min() / (len(history) - 2), numbers[-1] < 0]
        return np.column_stack(columns), situation

    def _traits_of(self, word: str) -> list[float]:
        kept, proposed = self._experience.kept[word], self._experience.proposed[word]
        return [word == END, is_word(word), min(len(word), 10) / 10, (kept + 1) / (proposed + 2), 1 / (1 + proposed)]
