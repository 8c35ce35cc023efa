"""Convert a Whisper model from Transformers to CTranslate2 form: python -m <this module> SOURCE TARGET."""

import sys
from pathlib import Path

from ctranslate2.converters import TransformersConverter
from transformers import AutoConfig, AutoFeatureExtractor, AutoTokenizer


def convert(source: str, target: str) -> None:
    if (kind := AutoConfig.from_pretrained(source).model_type) != "whisper":
        sys.exit(f"it is a {kind} model, not Whisper")
    TransformersConverter(source, load_as_float16=True).convert(target, quantization="int8", force=True)
    # Without these two beside the model, faster-whisper would go to the hub at every start.
    AutoTokenizer.from_pretrained(source).backend_tokenizer.save(str(Path(target, "tokenizer.json")))
    AutoFeatureExtractor.from_pretrained(source).save_pretrained(target)


if __name__ == "__main__":
    convert(*sys.argv[1:])
