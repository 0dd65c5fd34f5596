"""Opening a folder, and what is said of one that will not do."""

import shutil
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from tiny_encoder import export, write_json

from stickbreak.embedding import EncoderMissingError, open_encoder

POOLING = "1_Pooling/config.json"
USUAL_MODULES = [
    {"type": "sentence_transformers.models.Transformer", "path": ""},
    {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"},
    {"type": "sentence_transformers.models.Normalize", "path": "2_Normalize"},
]


def opened(given):
    return open_encoder(given, pytest.fail, may_fetch=False)


def change_weights(folder, change):
    file = folder / "model.safetensors"
    weights = {name: values.copy() for name, values in load_file(file).items()}
    change(weights)
    save_file(weights, file)


def test_a_folder_is_named_by_its_absolute_path(folder, monkeypatch):
    """A folder wins over a model on the hub of the same name."""
    monkeypatch.chdir(folder.parent)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(folder.parent))
    for given in (folder, "model", "./model/", "~/model"):
        encoder = opened(given)
        assert (encoder.name, encoder.origin) == (str(folder.resolve()), "folder")
        assert (encoder.revision, encoder.languages) == (None, ("en",))


def test_three_files_are_enough(folder, embed):
    write_json(folder / "modules.json", USUAL_MODULES)
    expected = embed(folder, ["the train"])
    for file in ("modules.json", "README.md", POOLING):
        (folder / file).unlink()
    np.testing.assert_array_equal(embed(folder, ["the train"]), expected)
    assert opened(folder).languages == ()


@pytest.mark.parametrize(
    ("card", "languages"),
    [
        ("---\nlanguage:\n- multilingual\n- de\n- 'no'\ntags:\n- ai\n---\n", ("de", "no")),
        ("---\nlanguage: [en, fr]  # or it\n---\n", ("en", "fr")),
        ("---\nlanguage:\n  - pt\nlanguage_bcp47:\n- pt-br\n- zh-cn\n---\n", ("pt", "zh")),
        ("\ufeff---\r\nlicense: mit\r\nlanguage: ja\r\n---\r\n", ("ja",)),
        ("---\nlicense: mit\n---\nlanguage: en\n", ()),
    ],
)
def test_languages_come_from_the_cards_front_matter(folder, card, languages):
    (folder / "README.md").write_bytes(card.encode())
    assert opened(folder).languages == languages


def test_a_path_must_be_a_folder(folder, refused):
    for gone in (folder / "gone", str(folder / "gone"), "./a\0b", "x y" * 200):
        with refused("There is no encoder folder", EncoderMissingError):
            opened(gone)
    with refused("is a file; give the folder"):
        opened(folder / "model.safetensors")
    with refused("name is empty"):
        opened(" ")


def test_a_missing_package_names_the_extra(folder, refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    for given in (folder, "owner/model"):
        with refused(r"pip install 'stickbreak\[embed\]'"):
            opened(given)


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("config.json", "has no config.json; give a whole model"),
        ("model.safetensors", "has no model.safetensors or model.onnx"),
        ("tokenizer.json", "a tokenizer without a tokenizer.json"),
        (POOLING, f"damaged, as {POOLING} cannot be read"),
    ],
)
def test_a_missing_file_is_named(folder, refused, file, said):
    write_json(folder / "modules.json", USUAL_MODULES)
    (folder / file).unlink()
    with refused(said):
        opened(folder)


@pytest.mark.parametrize("kept", [0, 0.5])
@pytest.mark.parametrize(
    "file", ["config.json", "tokenizer.json", "model.safetensors", "onnx/model.onnx", POOLING]
)
def test_a_file_that_is_cut_short_is_named(folder, refused, file, kept):
    if file.endswith("onnx"):
        export(folder)
    content = (folder / file).read_bytes()
    (folder / file).write_bytes(content[: int(kept * len(content))])
    with refused(f"damaged, as {file} cannot be read; save or copy the model again"):
        opened(folder)


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("config.json", {"num_hidden_layers": 3}),
        ("config.json", {"hidden_size": 32}),
        ("config.json", {"num_attention_heads": 5}),
        ("config.json", {"max_position_embeddings": "many"}),
        ("modules.json", {"not": "a list"}),
        ("sentence_bert_config.json", {"max_seq_length": 2}),
        ("sentence_bert_config.json", {"max_seq_length": -1}),
        ("config_sentence_transformers.json", {"truncate_dim": 0}),
    ],
)
def test_impossible_settings_are_damage(folder, edit, refused, file, settings):
    edit(file, **settings)
    with refused("is damaged"):
        opened(folder)


def test_a_vocabulary_larger_than_the_weights_is_damage(folder, embed, refused):
    words = "embeddings.word_embeddings.weight"
    change_weights(folder, lambda weights: weights.update({words: weights[words][:20]}))
    with refused("damaged, as its vocabulary cannot be read"):
        embed(folder, ["apple", "lunar crater"], n_threads=2)


def test_weights_that_are_not_numbers_give_no_vectors(folder, embed, refused):
    change_weights(folder, lambda weights: weights["embeddings.LayerNorm.bias"].fill(np.nan))
    with refused("missing or infinite value"):
        embed(folder, ["apple"])


@pytest.mark.parametrize(
    ("file", "settings", "said"),
    [
        ("config.json", {"model_type": "t5"}, "the architecture t5 and no ONNX file"),
        ("config.json", {"hidden_act": "relu"}, "the setting hidden_act=relu"),
        ("config.json", {"position_embedding_type": "alibi"}, "position_embedding_type=alibi"),
        ("config.json", {"is_decoder": True}, "is_decoder=True"),
        (POOLING, {"pooling_mode": "lasttoken"}, "lasttoken pooling"),
        (POOLING, {"pooling_mode_cls_token": True}, "mean and cls pooling"),
        (
            "config_sentence_transformers.json",
            {"prompts": {"query": "query: "}, "default_prompt_name": "query"},
            "a default prompt",
        ),
    ],
)
def test_what_would_give_other_vectors_is_refused(folder, edit, refused, file, settings, said):
    edit(file, **settings)
    with refused(f"{said}, which stickbreak cannot run by itself; .*SentenceTransformer"):
        opened(folder)


def test_a_further_layer_is_refused(folder, refused):
    dense = {"type": "sentence_transformers.models.Dense", "path": "2_Dense"}
    write_json(folder / "modules.json", [*USUAL_MODULES, dense])
    with refused("has the module 2_Dense"):
        opened(folder)


@pytest.mark.parametrize(
    ("file", "said"),
    [("pytorch_model.bin", "only pickled"), ("model.safetensors.index.json", "several files")],
)
def test_other_forms_of_weights_are_refused(folder, refused, file, said):
    shutil.move(folder / "model.safetensors", folder / file)
    with refused(said):
        opened(folder)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"inputs": ["input_ids", "task_id"]}, "an ONNX file with the input task_id"),
        ({"output": "logits"}, "an ONNX file without last_hidden_state"),
    ],
)
def test_an_onnx_file_for_another_job_is_refused(folder, refused, options, said):
    export(folder, **options)
    with refused(said):
        opened(folder)


def test_a_models_own_code_is_never_run(folder, edit, embed, refused, tmp_path):
    mark = tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()")
    edit("config.json", auto_map={"AutoModel": "own.Model"})
    with refused("has code of its own"):
        opened(folder)
    export(folder)  # This holds the whole network, whatever its architecture.
    edit("config.json", model_type="own")
    assert len(embed(folder, ["apple"])) == 1
    write_json(folder / "modules.json", [{"type": "own.Transformer", "path": ""}])
    with refused("has code of its own"):
        opened(folder)
    assert not mark.exists()
