"""Labels for unlabelled pictures, from a large detector that is too slow to ship."""

from pathlib import Path

import cv2
import numpy as np
import torch
from transformers import DetrForObjectDetection

from pipeline.training.labels import Opinion
from pipeline.training.loop import DEVICE, has_bfloat16
from workers.boxes import CLASSES, IMAGENET_MEAN, IMAGENET_SPREAD, Image

TEACHER = "facebook/detr-resnet-50"
# The teacher misses small vehicles unless the picture is enlarged to about this size.
AREA_PX = 1066 * 600
MAX_ENLARGEMENT = 2.5
MIN_SCORE = 0.1


class Teacher:
    def __init__(self) -> None:
        self._dtype = torch.bfloat16 if has_bfloat16() else torch.float32
        network = DetrForObjectDetection.from_pretrained(TEACHER, attn_implementation="sdpa")
        self._columns = [network.config.label2id[name] for name in CLASSES]
        self._network = network.eval().to(DEVICE, self._dtype).to(memory_format=torch.channels_last)
        # Boxes need more than bfloat16's three digits.
        self._network.bbox_predictor.float()

    @torch.inference_mode()
    def look(self, path: Path, picture: Image, mirrored: bool) -> Opinion:
        height, width = picture.shape[:2]
        scale = min(MAX_ENLARGEMENT, (AREA_PX / (height * width)) ** 0.5)
        enlarged = cv2.resize(
            picture[:, ::-1] if mirrored else picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC
        )
        rgb = ((enlarged[None, ..., ::-1] - IMAGENET_MEAN) / IMAGENET_SPREAD).astype(np.float32)
        queries = self._network.model(
            torch.from_numpy(rgb).permute(0, 3, 1, 2).to(DEVICE, self._dtype)
        ).last_hidden_state[0]
        shares = self._network.class_labels_classifier(queries).float().softmax(1)[:, self._columns].cpu().numpy()
        centres, sizes = np.split(self._network.bbox_predictor(queries.float()).sigmoid().cpu().numpy(), 2, axis=1)
        if mirrored:
            centres[:, 0] = 1 - centres[:, 0]
        boxes = np.c_[centres - sizes / 2, centres + sizes / 2].clip(0, 1) * [width, height, width, height]
        kept = shares.sum(1) >= MIN_SCORE
        return Opinion(str(path), mirrored, boxes[kept].round(1).tolist(), shares[kept].astype(float).round(3).tolist())
