"""One upload for several target languages: which files each language's project gets."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from postedit.errors import InputError
from postedit.files import UserFile
from postedit.formats.archives.unpacking import Unpacked, unpack
from postedit.formats.records import Records
from postedit.formats.templates import as_template
from postedit.languages import language_name, language_tag, likeliest_locale, same_locale, several_languages

MAX_LANGUAGES = 60


class Upload(NamedTuple):
    """Job files in one source language."""

    source_lang: str
    files: dict[str, list[UserFile]]
    """By target language."""
    unpacked: Unpacked


def sorted_upload(files: Sequence[UserFile], source_lang: str, target_langs: str) -> Upload:
    """Settle the languages, taking from the files those that are not given, and give each target language its files."""
    targets = _each_once(several_languages(target_langs))
    unpacked = unpack(files, "job")
    files, targets = (
        unpacked.files(targets),
        targets or _each_once(tag for it in unpacked.archives for tag in it.languages),
    )
    if len(targets) > MAX_LANGUAGES:
        raise InputError(f"One upload can have at most {MAX_LANGUAGES} target languages.")
    jobs = [] if source_lang and len(targets) == 1 else unpacked.read(files)
    source_lang = source_lang or next((job.source_lang for _, job in jobs if job.source_lang), "")
    targets = targets or [language_tag(job.target_lang) for _, job in jobs if job.target_lang][:1]
    if not (source_lang and targets):
        unstated = " and ".join(side for side, lang in (("source", source_lang), ("target", targets)) if not lang)
        advice = f"No file states the {unstated} language, so give it"
        raise InputError(
            f"{advice} (to `trial`, with --from and --to).",
            field="target_lang" if source_lang else "source_lang",
            on_page=f"{advice} here.",
        )
    by_language = {targets[0]: list(files)} if len(targets) == 1 else _share_out(jobs, targets)
    return Upload(language_tag(source_lang), by_language, unpacked)


def _each_once(spellings: Iterable[str]) -> list[str]:
    """The languages' tags. `de` and `de-DE` are one, under the last spelling."""
    return list({likeliest_locale(tag): tag for tag in map(language_tag, spellings)}.values())


def _share_out(jobs: Sequence[tuple[UserFile, Records]], targets: Sequence[str]) -> dict[str, list[UserFile]]:
    """Files that state several languages go each to its own. Any other file serves all languages."""
    sorted_already = len({job.target_lang for _, job in jobs if job.target_lang}) > 1
    shares: dict[str, list[UserFile]] = {target: [] for target in targets}
    own = [_own_language(file, job.target_lang, targets) if sorted_already else None for file, job in jobs]
    if sorted_already and (lacking := [language_name(target) for target in targets if target not in own]):
        raise InputError(f"The files are each for one language, and none is for {', '.join(lacking)}.")
    for (file, job), language in zip(jobs, own, strict=True):
        if language:
            shares[language].append(file)
        elif template := as_template(file, job):
            for share in shares.values():
                share.append(template)
        else:
            tie = f"it is for {language_name(job.target_lang)}" if job.target_lang else "it holds translations"
            raise file.error(
                f"{tie}, so it cannot serve {len(targets)} languages. "
                "Upload a file for each language, or one with only the source text."
            )
    return shares


def _own_language(file: UserFile, stated: str | None, targets: Sequence[str]) -> str | None:
    if not stated or stated in targets:
        return stated
    fitting = [target for target in targets if same_locale(stated, target)]
    if len(fitting) != 1:
        how_many = "several" if fitting else "none"
        raise file.error(f"its target language, {language_name(stated)}, fits {how_many} of {', '.join(targets)}.")
    return fitting[0]
