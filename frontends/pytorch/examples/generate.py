"""Continues a text with distilgpt2 through docc, checks the tokens against eager mode, and times both.

It needs `pip install transformers`, and downloads 350 MB of weights.
"""

import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import docc.torch  # noqa: F401  Only a checkout needs this. PyTorch finds an installed docc by itself.

NAME, NEW_TOKENS = "distilbert/distilgpt2", 40


def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(NAME), AutoModelForCausalLM.from_pretrained(NAME)
    prompt = tokenizer("The best way to test a compiler is", return_tensors="pt")

    def generate(label: str) -> list[int]:
        start = time.perf_counter()
        tokens = model.generate(
            **prompt, max_new_tokens=NEW_TOKENS, do_sample=False, pad_token_id=tokenizer.eos_token_id
        )
        print(f"{label}: {time.perf_counter() - start:.2f} s")
        return list(tokens[0].tolist())

    generate("eager, first call")
    want = generate("eager")
    for weight in model.parameters():  # They are in a mapped file, where they cannot be frozen.
        weight.data = weight.data.clone()
    model.forward = torch.compile(model.forward, backend="docc", options={"freeze": True})
    generate("docc, with compiling")
    got = generate("docc")
    print(tokenizer.decode(got))
    if got != want:
        raise SystemExit("The tokens differ from those of eager mode.")


if __name__ == "__main__":
    main()
