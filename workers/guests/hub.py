"""A detector from Hugging Face, by its name or from a folder. Code that comes with a model is never run."""

import numpy as np
import torch
import transformers

from topology.arrays import Floats
from workers.boxes import Image
from workers.errors import InputError
from workers.guests.labels import vehicles_among

MIN_SCORE = 0.01


class HubDetector:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._network = transformers.AutoModelForObjectDetection.from_pretrained(name, trust_remote_code=False)
            self._processor = transformers.AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{name} is not a detector that transformers can load: {str(error).splitlines()[0]} "
                "Give a name like facebook/detr-resnet-50, or an .onnx file."
            ) from None
        self.vehicles = vehicles_among(self._network.config.id2label)

    @torch.inference_mode()
    def __call__(self, picture: Image) -> tuple[Floats, Floats]:
        inputs = self._processor(picture[..., ::-1].copy(), return_tensors="pt", input_data_format="channels_last")
        (found,) = self._processor.post_process_object_detection(self._network(**inputs), MIN_SCORE, [(1, 1)])
        boxes, scores, labels = (found[part].numpy() for part in ("boxes", "scores", "labels"))
        return boxes, scores[:, None] * (labels[:, None] == np.array(list(self.vehicles)))
