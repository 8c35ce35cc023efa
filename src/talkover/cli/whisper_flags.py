"""What to say to someone who passes a flag of Whisper's or WhisperX's that talkover has no use for."""

ADVICE = {
    "speakers are always told apart, so leave it out": ["diarize", "diarize-model"],
    "no model needs a token, so leave it out": ["hf-token"],
    "words are always timed, so leave it out": ["word-timestamps", "align-model", "no-align"],
    "talkover only transcribes, so leave it out": ["task"],
    "precision and batch size follow the device, so leave it out": ["fp16", "compute-type", "batch-size"],
    "the search is fixed, so leave it out": ["temperature", "beam-size", "best-of", "condition-on-previous-text"],
    "captions always keep to two lines of 42 characters": ["max-line-width", "max-line-count", "max-words-per-line"],
    "use --format html to follow the words": ["highlight-words"],
    "use --initial-prompt": ["hotwords"],
    "use --quiet to hide progress": ["verbose", "print-progress"],
    "set TALKOVER_MODELS instead": ["model-dir"],
    "set OMP_NUM_THREADS instead": ["threads"],
    "set CUDA_VISIBLE_DEVICES instead": ["device-index"],
}


def advice_on(option: str) -> str | None:
    flag = option.partition("=")[0]
    name = flag.removeprefix("--").replace("_", "-")
    return next((f"there is no {flag} here: {advice}" for advice, names in ADVICE.items() if name in names), None)
