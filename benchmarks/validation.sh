#!/usr/bin/env bash
# Compares the papers' methods. Its times suit a data-centre GPU; on a laptop, multiply by 25.
#
#     benchmarks/validation.sh OUTPUT EXPERIMENT...      paper, evolution, vtae, repair, rendered, colour, fleet
set -euo pipefail
out=$1; shift
mkdir -p "$out"
mnist=${MNIST:-mnist} fashion=${FASHION:-fashion-mnist} rendered=${RENDERED:-$out/rendered.h5}
validate() { python -m aerogen validate "$1" -o "$out/$2" "${@:3}"; }
seeds=(--seed 0 --seed 1 --seed 2 --experiment reconstruction --experiment samples)
evolved=(--method sa-einfovae --fitness paper --fitness held-out)
pair=(--method vtae --method vae)

for experiment; do case $experiment in
paper) validate "$mnist" paper --preset paper ;;
evolution)
    validate "$mnist" evolution --seconds 6 "${seeds[@]}" "${evolved[@]}" \
        --method infovae-fixed --method infovae-ramp --method vae ;;
fleet) validate aircraft fleet "${seeds[@]}" "${evolved[@]}" ;;
vtae)
    validate "$mnist" vtae --seconds 8 --outliers "$fashion" "${pair[@]}" \
        --method beta-vae --method iwae --method beta-tcvae
    validate "$fashion" fashion --seconds 8 --outliers "$mnist" "${pair[@]}" ;;
repair) validate "$mnist" repair --seconds 3 "${pair[@]}" --experiment denoising --experiment hole ;;
rendered)
    [ -e "$rendered" ] || python -m aerogen render "$AEROGEN_TEST_DATA/aircraft" -o "$rendered"
    validate "$rendered" rendered --seconds 8 --method sa-einfovae --method vtae --method pca ;;
colour)
    # Tiles of the two photographs that come with scikit-learn.
    python -c "
import sys, numpy
from sklearn.datasets import load_sample_images
tiles = numpy.array(load_sample_images().images)[:, :416].reshape(52, 16, 40, 16, 3)
numpy.save(sys.argv[1], tiles.swapaxes(1, 2).reshape(-1, 16, 16, 3))" "$out/tiles.npy"
    validate "$out/tiles.npy" colour --epochs 40 --method sa-einfovae --method vtae --method pca ;;
*) echo "Unknown experiment: $experiment" >&2; exit 2 ;;
esac; done
