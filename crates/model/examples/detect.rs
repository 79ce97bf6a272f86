//! Prints what is in a picture: `detect PICTURE [WEIGHTS]`.

use std::{env, error::Error, fs, process::ExitCode};

use thermoscope_model::{BUILTIN_WEIGHTS, DetectOptions, Detection, Detector, Device};

fn detect() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args_os().skip(1);
    let picture = fs::read(arguments.next().ok_or("usage: detect PICTURE [WEIGHTS]")?)?;
    let weights = arguments.next().map(fs::read).transpose()?;

    let weights = weights.as_deref().unwrap_or(BUILTIN_WEIGHTS);
    let detector = Detector::from_bytes(weights, &Device::flex())?;
    for found in detector.detect_bytes(&picture, &DetectOptions::default())? {
        let Detection { class, score, rect } = found;
        println!("{} {score:.2} {rect:.0?}", detector.classes()[class]);
    }
    Ok(())
}

fn main() -> ExitCode {
    match detect() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
