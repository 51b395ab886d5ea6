"""The default limits on an aircraft's measures, which keep a design able to do its baseline's job.

A solver that gives only drag does not penalise a design for losing any of these. An evaluator that models
some of them replaces those limits.
"""

from aerogen.default_limits import DefaultLimit

_ROUNDING = 1e-3  # a part that only moves with another may change its measure by this share

DEFAULT_LIMITS = (
    # The gate, the hangar or the competition class, which also stand in for flutter.
    DefaultLimit(name="span", upper=True, data_share=0.75),
    DefaultLimit(name="length", upper=True, share=0.02),
    DefaultLimit(name="winglet_height", upper=True, share=0.5),
    # Room for the payload and the fuel.
    *(
        DefaultLimit(name=name, upper=False, share=_ROUNDING, data_share=0.5)
        for name in ("cabin_area", "cabin_width", "fuselage_height", "payload_volume")
    ),
    DefaultLimit(name="fuel_volume", upper=False),
    # Lift for landing, and stability.
    DefaultLimit(name="wing_area", upper=False),
    DefaultLimit(name="tail_volume", upper=False),
    DefaultLimit(name="tail_volume", upper=True, share=0.15, data_share=0.9),
    DefaultLimit(name="fin_area", upper=False),
    # A tail must stall later than the wing, meet shocks later in a dive, and be stiff enough not to flutter.
    *(
        limit
        for part in ("tail", "fin")
        for limit in (
            DefaultLimit(name=f"{part}_aspect_ratio", upper=True, share=0.1, data_share=0.9),
            DefaultLimit(name=f"{part}_sweep_deg", upper=False, tolerance=3),
        )
    ),
    DefaultLimit(name="tail_sweep_deg", upper=True, tolerance=5),
    DefaultLimit(name="tail_taper", upper=False, share=0.1),
    # Sweep twists a wing as it bends, and brings its tips near the runway when the nose is up.
    DefaultLimit(name="sweep_deg", upper=True, tolerance=3),
    DefaultLimit(name="inner_sweep_deg", upper=True, tolerance=3),
    DefaultLimit(name="sweep_deg", upper=False, rule="looser", usual=-3),
    # Room for a propeller, or for the flow between a nacelle and the fuselage.
    DefaultLimit(name="nacelle_clearance", upper=False, share=0.05),
    # Room for the ailerons and the main gear, and clearance from the ground.
    DefaultLimit(name="tip_chord", upper=False, share=0.1, data_share=0.75),
    DefaultLimit(name="gear_room", upper=False, share=0.05),
    DefaultLimit(name="dihedral_deg", upper=False, tolerance=1),
    DefaultLimit(name="dihedral_deg", upper=True, tolerance=2),
)
