"""Has TensorFlow 2.19 write the small SavedModels in `models/`, with its own answers.

Each signature with inputs `a` and `b` has a twin, `case_NAME`, whose constant outputs are the
feeds as `in_a` and `in_b` and TensorFlow's results as `out_KEY`.

usage: write.py FOLDER
"""

import sys
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

ROOT = Path(sys.argv[1])
RANDOM = np.random.default_rng(1)
v1 = tf.compat.v1


def floats(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def answers(function, feeds):
    results = function(**{name: tf.constant(feed) for name, feed in feeds.items()})
    values = {f"in_{name}": feed for name, feed in feeds.items()}
    values |= {f"out_{name}": value.numpy() for name, value in results.items()}
    return tf.function(lambda: {name: tf.constant(value) for name, value in values.items()})


def spec(feed, name=None):
    feed = tf.constant(feed)
    return tf.TensorSpec([None, *feed.shape[1:]][: feed.shape.rank], feed.dtype, name)


def save(name, root, **cases):
    signatures = {}
    for key, (function, feed) in cases.items():

        def named(x, function=function):
            return {f"y{at}": y for at, y in enumerate(tf.nest.flatten(function(x)))}

        signatures[key] = tf.function(named).get_concrete_function(spec(feed, "x"))
        signatures[f"case_{key}"] = answers(named, {"x": feed}).get_concrete_function()
    tf.saved_model.save(root, str(ROOT / name), signatures)


def export(name, layers, feed):
    dtype = tf.constant(feed).dtype.name
    model = keras.Sequential([keras.Input(np.shape(feed)[1:], dtype=dtype), *layers])
    archive = keras.export.ExportArchive()
    archive.track(model)

    def call(x):
        return {"y": model(x)}

    archive.add_endpoint("serve", call, [spec(feed, "x")])
    case = answers(call, {"x": feed})
    case.get_concrete_function()
    archive.add_endpoint("case_serve", case)
    archive.write_out(str(ROOT / name), verbose=False)


def control():
    root = tf.Module()
    root.w, root.words = tf.Variable(floats(3, 3)), tf.Variable(["a", "", "ccc"])
    root.half = tf.Variable(floats(3).astype(np.float16))

    def branch(x):
        return tf.cond(x[0, 0] > 0, lambda: x @ root.w, lambda: tf.ones([2, 3]))

    def nested(x):
        rows = tf.TensorArray(tf.float32, 0, dynamic_size=True)
        for i in tf.range(4):
            for _ in tf.range(i):
                x = tf.tanh(branch(x))
            rows = rows.write(i, x)
        return rows.stack(), rows.concat(), rows.gather([2, 0])

    def case(x):
        ways = [lambda: x + 1, lambda: x @ root.w, lambda: -x]
        return [tf.switch_case(tf.cast(x[0, 0], tf.int32) + at, ways) for at in (-9, 0, 1, 9)]

    def stored(x):
        return tf.gather(root.words, x), tf.cast(tf.gather(root.half, x), tf.float32)

    def batched(x):
        table = tf.reshape(tf.range(48.0), [2, 3, 4, 2])
        return [tf.gather(table, x, axis=axis, batch_dims=1) for axis in (1, 2, 3)]

    small = floats(2, 3) / 9
    save(
        "control",
        root,
        taken=(branch, abs(small)),
        other=(branch, -abs(small)),
        nested=(tf.function(nested), abs(small)),
        switch=(case, small),
        batched=(batched, [[1, 0, 1], [0, 0, 1]]),
        stored=(stored, [2, 0, 1]),
    )


def counter():
    root = tf.Module()
    root.total, root.step = tf.Variable(10.0), tf.Variable(2.0)

    @tf.function
    def bump():
        root.total.assign_add(root.step)

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32, "times")])
    def count(times):
        before = root.total.read_value()
        for i in tf.range(times):
            if i != 1:
                bump()
        bump()
        return {"before": before, "after": root.total.read_value()}

    tf.saved_model.save(root, str(ROOT / "counter"), count)


def assets():
    path = Path(tempfile.mkdtemp()) / "words.txt"
    path.write_text("red\ngreen\nblue\n")
    root = tf.Module()
    lines = tf.lookup.TextFileInitializer(str(path), tf.string, -2, tf.int64, -1)
    root.table = tf.lookup.StaticVocabularyTable(lines, 3)
    save("assets", root, find=(root.table.lookup, ["blue", "mauve", "red", ""]))


def strings():
    words = [
        "",
        "a",
        "Hello, World",
        "  two  spaces ",
        "ÉCOLE,,x",
        *("xy" * n + "z" for n in (2, 5, 11, 20, 70)),
    ]

    def pieces(x):
        ragged = [tf.strings.split(x), tf.strings.split(x, ","), tf.strings.split(x, " ", 1)]
        return [each.to_tensor("-") for each in ragged]

    def changed(x):
        return [
            tf.strings.lower(x),
            tf.strings.upper(x, "utf-8"),
            tf.strings.strip(x),
            tf.strings.length(x),
            tf.strings.length(x, unit="UTF8_CHAR"),
            tf.strings.join([x, "b", x], "/"),
            tf.strings.regex_replace(x, r"(\w)\s+", r"\1$"),
            tf.strings.to_hash_bucket_fast(x, 1 << 40),
            tf.strings.to_hash_bucket_strong(x, 1 << 40, [3, 7]),
        ]

    save("strings", tf.Module(), pieces=(pieces, words), changed=(changed, words))


def unsupported():
    @tf.function(input_signature=[tf.TensorSpec([4], tf.float32)])
    def spectrum(x):
        return tf.math.real(tf.signal.rfft(x))

    tf.saved_model.save(tf.Module(), str(ROOT / "unsupported"), spectrum)


def first_generation():
    """Saver's names in two shards, a partitioned variable, a table, and a Switch and Merge loop."""
    v1.disable_control_flow_v2()
    with (
        tf.Graph().as_default(),
        v1.Session(config=v1.ConfigProto(device_count={"CPU": 2})) as session,
    ):
        x = v1.placeholder(tf.int64, [None], "x")
        parts = v1.fixed_size_partitioner(2)
        rows = v1.get_variable("rows", [5, 2], partitioner=parts, use_resource=False)
        with tf.device("/cpu:1"):
            scale = v1.get_variable("scale", initializer=floats(2), use_resource=False)
        pairs = tf.lookup.KeyValueTensorInitializer(np.int64([7, 9]), np.int64([4, 1]))
        found = tf.gather(tf.convert_to_tensor(rows), tf.lookup.StaticHashTable(pairs, 0).lookup(x))
        y = tf.identity(tf.scan(lambda total, row: total + row * scale, found), "y")
        loss = tf.reduce_sum(tf.square(scale))
        v1.train.RMSPropOptimizer(0.1).minimize(loss)
        session.run([v1.global_variables_initializer(), v1.tables_initializer()])
        feed = np.int64([9, 3, 7])
        case = {"in_x": tf.constant(feed), "out_y": tf.constant(session.run(y, {x: feed}))}
        signature = v1.saved_model.predict_signature_def
        builder = v1.saved_model.Builder(str(ROOT / "first_generation"))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"scan": signature({"x": x}, {"y": y}), "case_scan": signature({"x": x}, case)},
            main_op=v1.tables_initializer(),
            clear_devices=True,
        )
        builder.save()


def preprocessing():
    layers = keras.layers
    words, numbers = [["b", "zz"], ["", "a"], ["c", "c"]], np.int64([[12, 5], [36, -1], [0, 12]])
    export(
        "string_lookup",
        [layers.StringLookup(vocabulary=["a", "b", "c"]), layers.Embedding(4, 2)],
        words,
    )
    several = layers.StringLookup(
        vocabulary=["a", "b"], num_oov_indices=3, mask_token="", output_mode="multi_hot"
    )
    export("string_buckets", [several], words)
    export(
        "integer_lookup",
        [layers.IntegerLookup(vocabulary=[12, 36], num_oov_indices=2, output_mode="count")],
        numbers,
    )
    export("inverse_lookup", [layers.StringLookup(vocabulary=["a", "b"], invert=True)], numbers % 4)
    export(
        "normalization",
        [layers.Normalization(mean=[1, 2], variance=[4, 9]), layers.Dense(2)],
        floats(3, 2),
    )
    export(
        "discretization",
        [layers.Discretization([-1.0, 0.0, 0.5])],
        np.float32([[-2, -1, 0], [0.2, 0.5, np.nan]]),
    )
    for mode in ("one_hot", "multi_hot", "count"):
        export(f"encoding_{mode}", [layers.CategoryEncoding(4, mode)], numbers % 4)
    export("hashing", [layers.Hashing(1000)], numbers)
    lines = [["The cat, the DOG!"], [""], ["a  dog's day"]]
    for name, options in {"int": {"output_sequence_length": 5}, "tf_idf": {"ngrams": 2}}.items():
        text = layers.TextVectorization(output_mode=name, **options)
        text.adapt(["the cat sat", "the dog"])
        export(f"text_{name}", [text], lines)
    export("embedding", [layers.Embedding(4, 2)], np.float32([[3, 0]]))
    export("recurrent", [layers.Bidirectional(layers.GRU(2)), layers.Dropout(0.5)], floats(2, 3, 2))


keras.utils.set_random_seed(1)
for write in (control, counter, assets, strings, unsupported, preprocessing, first_generation):
    write()
for unread in ROOT.glob("*/fingerprint.pb"):
    unread.unlink()
