"""Time greedy generation beside transformers' own batching, on the same prompts in one run.

In float32 it fails unless every reply is the same, token for token.
"""

import argparse
import sys
import time

from models import LANGUAGE_MODELS, add_model_flags, alone, chosen_model, peak_memory

from dialectgap.backends.checkpoint import find_checkpoint
from dialectgap.backends.decoding import Decoding
from dialectgap.data.catalogue import load_benchmark
from dialectgap.systems.llm.local import LocalLLM
from dialectgap.systems.llm.tokens import Question
from dialectgap.systems.model import Model
from dialectgap.tasks.example import Item

BENCHMARK = "redial-math"


def ours(model, prompts, limit, end, arguments):
    from dialectgap.systems.llm.generating import Draft, Generator

    questions = [Question(Item(()), "", tuple(prompt), (), False) for prompt in prompts]
    drafts = [Draft(question, Decoding(limit), {end}) for question in questions]
    list(Generator(model, None).generate(drafts))
    return [draft.tokens for draft in drafts]


def ours_unlisted(*job):
    from dialectgap.systems.llm import tree

    tree.ARCHITECTURES = ()
    return ours(*job)


def batched(model, prompts, limit, end, arguments):
    from dialectgap.backends.batching import pad

    causal, size, replies = not model.config.is_encoder_decoder, arguments.batch_size, {}
    order = sorted(range(len(prompts)), key=lambda n: len(prompts[n]))
    for batch in (order[start : start + size] for start in range(0, len(order), size)):
        rows, mask = pad([prompts[n] for n in batch], "left" if causal else "right", model.device)
        written = model.generate(input_ids=rows, attention_mask=mask, max_new_tokens=limit)
        replies.update(
            zip(batch, written[:, rows.shape[1] if causal else 1 :].tolist(), strict=True)
        )
    return [replies[n] for n in range(len(prompts))]


def continuous(model, prompts, limit, end, arguments):
    from transformers import ContinuousBatchingConfig

    # Left to itself, it would fill the main memory with its cache.
    cache = {"max_batch_tokens": 1024, "num_blocks": 2 * len(prompts)}
    settings = ContinuousBatchingConfig(**cache if model.device.type == "cpu" else {})
    model.generation_config.max_new_tokens = limit
    written = model.generate_batch(prompts, model.generation_config, settings, progress_bar=False)
    return [each.generated_tokens for each in written.values()]


TITLES = {
    ours: "dialectgap",
    ours_unlisted: "dialectgap, as if the architecture were not listed",
    batched: "transformers' `generate`, sorted by length",
    continuous: "transformers' continuous batching",
}


def measure(contender, chosen, texts, arguments):
    """Return the seconds, the peak memory in GB and the replies' tokens, loading aside."""
    from transformers import GenerationConfig

    from dialectgap.backends.weights import language_model_class, load_tokenizer, load_weights

    checkpoint, options = find_checkpoint(chosen.name), Model(device=chosen.device)
    kind = language_model_class(checkpoint, False)
    if contender in (ours, ours_unlisted):
        model = load_weights(kind, checkpoint, options, chosen.dtype)
    else:
        model = kind.from_pretrained(chosen.name, dtype=chosen.dtype, device_map=chosen.device)
    tokenizer = load_tokenizer(checkpoint)
    end, own = tokenizer.eos_token_id, model.generation_config
    starts = {name: getattr(own, name) for name in ("bos_token_id", "decoder_start_token_id")}
    model.generation_config = GenerationConfig(eos_token_id=end, pad_token_id=end, **starts)
    prompts = tokenizer(texts, add_special_tokens=not tokenizer.chat_template).input_ids
    contender(model, [prompts[0][:8], prompts[0][:9]], 2, end, arguments)
    started = time.perf_counter()
    replies = contender(model, prompts, arguments.tokens, end, arguments)
    seconds = time.perf_counter() - started
    ended = [reply[: reply.index(end)] if end in reply else reply for reply in replies]
    return seconds, peak_memory(chosen.device), ended


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_flags(parser, "HuggingFaceTB/SmolLM2-135M-Instruct", LANGUAGE_MODELS)
    add = parser.add_argument
    add("--items", type=int, default=32)
    add("--tokens", type=int, default=64, help="the longest reply")
    add("--batch-size", type=int, default=32, help="for transformers' generate")
    add("--unlisted", action="store_true", help="also time dialectgap without shared prefixes")
    add("--continuous", action="store_true", help="also time transformers' continuous batching")
    arguments = parser.parse_args()
    benchmark = load_benchmark(BENCHMARK)
    sample = benchmark.sample(-(-arguments.items // 2))  # A source has a text for each side.
    items = sorted({example.texts for example in sample.examples()})[: arguments.items]
    wanted = {ours_unlisted: arguments.unlisted, continuous: arguments.continuous}
    with chosen_model(arguments, [e.texts[0] for e in benchmark.examples()]) as chosen:
        system = LocalLLM(Model(chosen.name), find_checkpoint(chosen.name), benchmark.task)
        texts = [system.render(Item(item)) for item in items]
        runs = {
            c: alone(measure, c, chosen, texts, arguments) for c in TITLES if wanted.get(c, True)
        }

    peer_seconds, _, expected = runs[batched]
    print(f"\n{chosen.title}: {len(items)} items of {BENCHMARK}, {arguments.tokens} tokens at most")
    print(f"The replies have {sum(map(len, expected)) / len(items):.0f} tokens on average.\n")
    print("| | Seconds | Against `generate` | Same replies | Peak memory |\n|---|--:|--:|--:|--:|")
    for contender, (seconds, peak, replies) in runs.items():
        same = sum(a == b for a, b in zip(replies, expected, strict=True))
        speed = f"{seconds:.1f} | {peer_seconds / seconds:.2f}×"
        print(f"| {TITLES[contender]} | {speed} | {same}/{len(items)} | {peak:.1f} GB |")
    if chosen.dtype == "float32" and any(replies != expected for *_, replies in runs.values()):
        sys.exit("Some replies differ.")


if __name__ == "__main__":
    main()
