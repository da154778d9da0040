#!/usr/bin/env bash
# Remakes these clips of FFmpeg's test pattern. They are committed because OpenCV can't encode H.264 or H.265,
# and a machine with a GPU may have no ffmpeg.
set -euo pipefail
cd "$(dirname "$0")"
run() { ffmpeg -v error -y "$@"; }
pattern() { run -f lavfi -i "testsrc2=size=$1:rate=5:duration=$2" -crf 42 -g 10 "${@:3}"; }

pattern 256x160 20 -c:v libx264 -pix_fmt yuv420p -x264-params b-adapt=0:scenecut=0 h264.mp4
pattern 256x160 20 -c:v libx265 -pix_fmt yuv420p -x265-params log-level=0:info=0 h265.mp4
pattern 256x160 2 -c:v libx264 -pix_fmt yuv420p10le ten-bit.mp4
pattern 320x240 2 -c:v libx264 -pix_fmt yuv420p larger.h264
for container in ts mkv avi h264; do run -i h264.mp4 -t 6 -c copy -bsf:v h264_mp4toannexb "h264.$container"; done
run -i h264.mp4 -t 2 -c copy -bsf:v h264_metadata=matrix_coefficients=1 bt709.mp4
run -i h264.mp4 -t 2 -c copy -bsf:v h264_metadata=video_full_range_flag=1 full-range.mp4
run -i h264.mp4 -t 2 -c copy -metadata:s:v rotate=180 rotated.mp4
run -ss 1.3 -i h264.mp4 -t 3 -c copy trimmed.mp4
pattern 256x160 16 -c:v libx264 -pix_fmt yuv420p -vf "hue=s='gte(t,3)'" -colorspace bt709 dawn.mp4
