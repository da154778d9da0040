"""The papers' figures on VeRi-776: Huang et al. 2022, tables 3 and 5 to 8, and Shen et al. 2017, tables 1 and 2."""

from pipeline.evaluation.ranking import RankingScore
from pipeline.veri.keypoints import KpcScore

PUBLISHED = {
    "time-normal": RankingScore(26.70, 58.64, 69.96),
    "time-log-normal": RankingScore(30.01, 63.40, 72.40),
    "time-histogram": RankingScore(26.79, 61.62, 73.30),
    "pgst-normal": RankingScore(40.25, 73.89, 79.92),
    "pgst-log-normal": RankingScore(43.10, 75.32, 80.57),
    "pgst-histogram": RankingScore(37.51, 73.78, 79.91),
    "kpev": RankingScore(54.75, 82.68, 91.34),
    "kpgst": RankingScore(68.73, 92.35, 93.92),
    "siamese-visual": RankingScore(29.48, 41.12, 60.31),
    "siamese-visual-str": RankingScore(40.26, 54.23, 74.97),
    "siamese": RankingScore(54.21, 79.32, 88.92),
    "chain-mrf": RankingScore(44.31, 54.41, 61.50),
    "path-lstm": RankingScore(54.49, 82.89, 89.81),
    "siamese-path-lstm": RankingScore(58.27, 83.49, 90.04),
}
PUBLISHED_JACCARD = 96.39
PUBLISHED_KPC = KpcScore(
    keypoints={"r5": 93.87, "r3": 80.5},
    precision={"front": 96.40, "rear": 81.40, "left": 93.88, "right": 90.00},
    recall={"front": 97.37, "rear": 95.99, "left": 79.72, "right": 91.09},
)
