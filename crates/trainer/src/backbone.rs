//! Fetching the ImageNet backbone from Hugging Face, once.

use std::{env, fs};

use anyhow::{Context, Result};
use thermoscope_model::Weights;

use crate::folder::replace;

const REPOSITORY: &str = "timm/mobilenetv4_conv_small.e2400_r224_in1k";

/// Several times the size of that repository's weights.
const LARGEST_DOWNLOAD: u64 = 128 << 20;

/// Puts the pretrained backbone into `weights`. Only a download that imports is cached.
pub(crate) fn import(weights: &mut Weights) -> Result<()> {
    let cache = dirs::cache_dir()
        .context("there is no cache folder for the backbone")?
        .join("thermoscope/backbones");
    let file = cache.join(format!("{}.safetensors", REPOSITORY.replace('/', "--")));
    if fs::read(&file).is_ok_and(|bytes| weights.import_backbone(&bytes).is_ok()) {
        return Ok(());
    }
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let address = format!(
        "{}/{REPOSITORY}/resolve/main/model.safetensors",
        hub.trim_end_matches('/')
    );
    eprintln!("Downloading {address}");
    let bytes = download(&address)
        .with_context(|| format!("cannot download {address} (`--from FILE` takes a copy of it)"))?;
    weights.import_backbone(&bytes).context(address)?;
    fs::create_dir_all(&cache).with_context(|| cache.display().to_string())?;
    replace(&file, &bytes)
}

fn download(address: &str) -> Result<Vec<u8>, ureq::Error> {
    use std::time::Duration;

    use ureq::tls::{RootCerts, TlsConfig};

    let request = ureq::get(address)
        .config()
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .build(),
        )
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_global(Some(Duration::from_secs(900)))
        .build();
    request
        .call()?
        .body_mut()
        .with_config()
        .limit(LARGEST_DOWNLOAD)
        .read_to_vec()
}
