"""Fits a linear head on a sentence encoder, and saves the two as one scikit-learn pipeline.

Usage: train.py ENCODER_FOLDER TRAINING_CSV OUT
"""

import csv
import sys

import joblib
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

encoder, training, out = sys.argv[1:]
with open(training, encoding="utf-8", newline="") as file:
    rows = list(csv.DictReader(file))

encode = SentenceTransformer(encoder, device="cpu", local_files_only=True).encode
pipeline = make_pipeline(
    FunctionTransformer(encode, kw_args={"normalize_embeddings": True, "show_progress_bar": False}),
    LogisticRegression(alpha=0.1, class_weight="balanced"),
)
pipeline.fit([row["prompt"] for row in rows], [row["label"] == "malicious" for row in rows])
joblib.dump(pipeline, out)
