"""An encoder's files come from a user's folder or from Hugging Face, which is asked only if they are absent."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import xxhash

from cmf.errors import CmfError, PrivateError
from cmf.printable import size
from cmf.progress import Progress
from cmf.storage.manifests import files_in

TOKENIZER = "tokenizer.json"
MODULES = "modules.json"  # Every model of sentence-transformers has this.
# The fastest comes first.
NETWORKS = ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"]


class EncoderUnavailable(PrivateError):
    """The encoder's files cannot be found, or are not the ones that are needed."""


@dataclass(frozen=True)
class Files:
    source: str  # This is a name on the hub, or a folder's whole path.
    revision: str  # This is the hub's commit, or a checksum of the folder's files.
    folder: Path
    network: str  # This is its ONNX file. Without one, sentence-transformers runs it.


def _network_among(names: list[str]) -> str | None:
    """Return the preferred ONNX file among some names, or None if there is none or the tokenizer is missing."""
    candidates = [name for name in NETWORKS if name in names] + sorted(name for name in names if name.endswith(".onnx"))
    return candidates[0] if candidates and TOKENIZER in names else None


def _network_in(folder: Path) -> str | None:
    paths = [*folder.glob("*"), *folder.glob("onnx/*")]
    return _network_among([path.relative_to(folder).as_posix() for path in paths if path.is_file()])


def _from_folder(folder: Path, revision: str | None) -> Files:
    network = _network_in(folder)
    if not network and not (folder / MODULES).exists():
        raise EncoderUnavailable(f"{folder} holds no encoder: that takes {TOKENIZER} and a .onnx file, or {MODULES}.")
    checksum = xxhash.xxh3_128()
    for name in (network, TOKENIZER) if network else files_in(folder):
        checksum.update((folder / name).read_bytes())
    if revision not in (None, checksum.hexdigest()):
        raise EncoderUnavailable(
            f"The encoder in {folder} has changed since the run was trained. Restore it, or retrain."
        )
    return Files(str(folder), checksum.hexdigest(), folder, network or "")


def _download(name: str, revision: str | None, progress: Progress) -> Files:
    import huggingface_hub as hub

    progress.begin("Asking the hub for the encoder")
    found = hub.model_info(name, revision=revision, timeout=30)
    listed = [file.rfilename for file in found.siblings or []]
    network = _network_among(listed)
    if not network and MODULES in listed:
        return Files(name, str(found.sha), Path(), "")
    if not network:
        raise CmfError(f"'{name}' is neither an ONNX model with a {TOKENIZER} nor one of sentence-transformers.")
    # The network comes last, so a folder that has it is whole.
    wanted = [file for file in (TOKENIZER, f"{network}_data", network) if file in listed]
    total = sum(hub.hf_hub_download(name, file, revision=revision, dry_run=True).file_size or 0 for file in wanted)
    progress.note(f"Downloading the encoder {name} from Hugging Face, once: {size(total)}.", passing=True)
    progress.begin("Downloading the encoder", len(wanted))
    with hub.utils.disable_progress_bars():
        for file in wanted:
            path = Path(hub.hf_hub_download(name, file, revision=revision))
            progress.advance()
    folder = path.parents[network.count("/")]
    return Files(name, folder.name, folder, network)


def find(source: str, progress: Progress, revision: str | None = None) -> Files:
    """Return an encoder's files, and download them if need be.

    With a `revision`, they are the very files that a run was trained with.
    """
    import huggingface_hub as hub

    if Path(source).expanduser().is_dir():
        return _from_folder(Path(source).expanduser().resolve(), revision)
    with suppress(ValueError):  # The source is then no valid name on the hub, which the download will report.
        tokenizer = hub.try_to_load_from_cache(source, TOKENIZER, revision=revision)
        if isinstance(tokenizer, str) and (network := _network_in(Path(tokenizer).parent)):
            return Files(source, Path(tokenizer).parent.name, Path(tokenizer).parent, network)
        modules = hub.try_to_load_from_cache(source, MODULES, revision=revision)
        if isinstance(modules, str) and any(Path(modules).parent.glob("*.safetensors")):
            return Files(source, Path(modules).parent.name, Path(), "")
    try:
        return _download(source, revision, progress)
    except CmfError:
        raise
    except Exception as error:  # The hub's client raises the errors of its HTTP library, and that library changes.
        reason = str(error).strip().split("\n")[0]
        raise EncoderUnavailable(
            f"The encoder '{source}' is no folder, and could not be fetched from Hugging Face: {reason} "
            "Check the name and the connection, or give --encoder-model a folder that holds the model."
        ) from error


def small_file(source: str, revision: str | None, name: str) -> Path | None:
    """Find one of a model's files of settings, in its folder or on the hub."""
    import huggingface_hub as hub

    if Path(source).is_dir():
        return Path(source, name) if Path(source, name).exists() else None
    cached = hub.try_to_load_from_cache(source, name, revision=revision)
    if cached is not None:
        return Path(cached) if isinstance(cached, str) else None  # The cache also remembers what does not exist.
    with suppress(hub.errors.EntryNotFoundError, hub.errors.HfHubHTTPError), hub.utils.disable_progress_bars():
        return Path(hub.hf_hub_download(source, name, revision=revision))
    return None


def original_of(files: Files) -> str | None:
    """Return the model that this one is an ONNX copy of, according to its card on the hub.

    A model that was tuned from another is no copy, and gives None.
    """
    import huggingface_hub as hub

    card = None if Path(files.source).is_dir() else small_file(files.source, files.revision, "README.md")
    facts = hub.ModelCard.load(card, ignore_metadata_errors=True).data.to_dict() if card else {}
    is_copy = facts.get("library_name") == "transformers.js" or facts.get("base_model_relation") == "quantized"
    bases = facts.get("base_model") or []
    return next(iter([bases] if isinstance(bases, str) else bases), None) if is_copy else None
