"""The only code that touches the internals of Airspeed Velocity."""
