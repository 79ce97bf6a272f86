//! From a raw sensor value to an object's temperature.

/// 0 °C in kelvin.
const FREEZING: f64 = 273.15;

/// A camera's response curve, and the conditions that its user entered. Temperatures are in kelvin.
///
/// A black body at temperature T gives the raw value `R1 / (R2 (exp(B / T) − F)) − O`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// R1 of the response curve.
    pub planck_r1: f32,
    /// R2 of the response curve.
    pub planck_r2: f32,
    /// B of the response curve.
    pub planck_b: f32,
    /// F of the response curve.
    pub planck_f: f32,
    /// O of the response curve.
    pub planck_o: i32,
    /// The share of the object's radiation that is its own, and not reflected.
    pub emissivity: f32,
    /// The temperature of the surroundings that it reflects.
    pub reflected_temperature: f32,
    /// To the object, in metres.
    pub distance: f32,
    /// Of the air in between.
    pub air_temperature: f32,
    /// The air's relative humidity, from 0 to 1.
    pub humidity: f32,
    /// Attenuation by dry air, in each of two bands.
    pub air_alpha: [f32; 2],
    /// Attenuation by water vapour, in each of two bands.
    pub air_beta: [f32; 2],
    /// The weight of the first band.
    pub air_x: f32,
    /// Of any window in front of the lens.
    pub window_temperature: f32,
    /// The share of radiation that this window lets through.
    pub window_transmission: f32,
}

impl Calibration {
    /// The temperature in °C of an object that gives this raw value, if any temperature would.
    pub fn celsius(&self, raw: f32) -> Option<f32> {
        self.thermometer()(raw)
    }

    /// [`Calibration::celsius`], with everything that all pixels share worked out once.
    pub(super) fn thermometer(&self) -> impl Fn(f32) -> Option<f32> {
        let [r1, r2, b, f] =
            [self.planck_r1, self.planck_r2, self.planck_b, self.planck_f].map(f64::from);
        let o = f64::from(self.planck_o);
        let black_body = |kelvin: f32| r1 / (r2 * ((b / f64::from(kelvin)).exp() - f)) - o;

        // The object's surface, the air and the window each pass a share of what reaches them, and
        // make up the rest with radiation of their own.
        let layers = [
            (f64::from(self.emissivity), self.reflected_temperature),
            (self.air_transmission(), self.air_temperature),
            (f64::from(self.window_transmission), self.window_temperature),
        ];
        let (gain, stray) = layers
            .iter()
            .fold((1.0, 0.0), |(gain, stray), &(passed, kelvin)| {
                (
                    gain * passed,
                    stray * passed + (1.0 - passed) * black_body(kelvin),
                )
            });

        move |raw| {
            let signal = (f64::from(raw) - stray) / gain + o;
            let kelvin = b / (r1 / (r2 * signal) + f).ln();
            let celsius = (kelvin - FREEZING) as f32;
            (signal > 0.0 && kelvin > 0.0 && celsius.is_finite()).then_some(celsius)
        }
    }

    fn air_transmission(&self) -> f64 {
        let t = f64::from(self.air_temperature) - FREEZING;
        let saturated = (1.5587 + t * (6.939e-2 + t * (-2.7816e-4 + t * 6.8455e-7))).exp();
        let vapour = (f64::from(self.humidity) * saturated).sqrt();
        let band = |band: usize| {
            let attenuation =
                f64::from(self.air_alpha[band]) + f64::from(self.air_beta[band]) * vapour;
            (-f64::from(self.distance).sqrt() * attenuation).exp()
        };
        let x = f64::from(self.air_x);
        x * band(0) + (1.0 - x) * band(1)
    }
}
