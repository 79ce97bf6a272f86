//! The weights that a run starts from, and fetching an ImageNet backbone from Hugging Face.

use std::{env, fs, time::Duration};

use anyhow::{Context, Result, ensure};
use thermoscope_dataset::Classes;
use thermoscope_model::{
    Architecture, BUILTIN_WEIGHTS, Description, LARGEST_WEIGHTS, Weights, WeightsError,
};
use ureq::tls::{RootCerts, TlsConfig};

use crate::{Settings, Start, files::replace, read_weights};

/// What a run's first weights have learnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// To detect.
    Detector,
    /// Nothing, unless in their backbone.
    Untrained,
}

/// A detector's file decides the network and the classes, where the settings leave them open.
pub(crate) fn first_weights(settings: &Settings) -> Result<(Weights, Origin)> {
    let network = settings.model.clone().unwrap_or_default();
    let untrained = || {
        let usual = match network {
            Architecture::Pedestrian(_) => vec!["person".to_owned()],
            _ => Classes::street().names().to_vec(),
        };
        Weights::random(
            Description::new(network.clone(), settings.classes.as_ref().unwrap_or(&usual)),
            settings.seed,
        )
    };
    let adapt = |trained: Weights| {
        let same = settings
            .model
            .as_ref()
            .is_none_or(|model| *model == trained.description.network);
        ensure!(
            same,
            "the weights to start from are for another network: {}",
            serde_json::to_string(&trained.description.network)?
        );
        let weights = match &settings.classes {
            Some(classes) => trained.for_classes(classes, settings.seed)?,
            None => trained,
        };
        Ok((weights, Origin::Detector))
    };
    let usual = if network == Architecture::default() {
        Start::Builtin
    } else {
        Start::Imagenet
    };
    match settings.from.as_ref().unwrap_or(&usual) {
        Start::Random => Ok((untrained()?, Origin::Untrained)),
        Start::Imagenet => Ok((with_imagenet(untrained()?)?, Origin::Untrained)),
        Start::Builtin => adapt(Weights::from_bytes(BUILTIN_WEIGHTS)?),
        Start::File(path) => {
            let bytes = read_weights(path)?;
            let load = || match Weights::from_bytes(&bytes) {
                Err(WeightsError::Foreign) => {
                    let mut weights = untrained()?;
                    weights.import_backbone(&bytes).with_context(|| {
                        format!(
                            "neither a detector's weights nor those of {}",
                            network.backbone()
                        )
                    })?;
                    Ok((weights, Origin::Untrained))
                }
                other => adapt(other?),
            };
            load().with_context(|| path.display().to_string())
        }
    }
}

/// `weights` with the pretrained backbone, which is downloaded once.
fn with_imagenet(mut weights: Weights) -> Result<Weights> {
    let repository = weights.description.network.backbone();
    let cache = dirs::cache_dir()
        .context("there is no cache folder for the backbone")?
        .join("thermoscope/backbones");
    let file = cache.join(format!("{}.safetensors", repository.replace('/', "--")));
    let whole = |bytes: &Vec<u8>| safetensors::SafeTensors::read_metadata(bytes).is_ok();
    let bytes = match fs::read(&file).ok().filter(whole) {
        Some(bytes) => bytes,
        None => {
            let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
            let address = format!(
                "{}/{repository}/resolve/main/model.safetensors",
                hub.trim_end_matches('/')
            );
            eprintln!("Downloading {address}");
            let bytes = download(&address).with_context(|| {
                format!("cannot download {address} (`--from FILE` takes a copy of it)")
            })?;
            fs::create_dir_all(&cache).with_context(|| cache.display().to_string())?;
            replace(&file, &bytes)?;
            bytes
        }
    };
    weights.import_backbone(&bytes).with_context(|| {
        format!("{repository} does not fit this network; `--from random` needs no backbone")
    })?;
    Ok(weights)
}

fn download(address: &str) -> Result<Vec<u8>, ureq::Error> {
    let request = ureq::get(address)
        .config()
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .build(),
        )
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(3600)))
        .build();
    request
        .call()?
        .body_mut()
        .with_config()
        .limit(LARGEST_WEIGHTS)
        .read_to_vec()
}
