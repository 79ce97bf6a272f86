//! Published datasets, when `THERMOSCOPE_DATA` names the folder that holds them.

use std::path::Path;

use thermoscope_dataset::{Classes, Dataset, Split};

#[test]
fn published_sets_have_their_known_counts() {
    let Some(root) = std::env::var_os("THERMOSCOPE_DATA") else {
        return;
    };
    // The known counts are by name, so vehicles that aliases would make cars are left out.
    let classes = Classes::new(&["person", "bicycle", "car"].map(String::from));
    let classes = classes
        .with_aliases(b"truck = drop\nother vehicle = drop")
        .unwrap();
    let sets = [
        ("msrs", Some(Split::Train), 1143, [4051, 741, 1153]),
        ("msrs", Some(Split::Val), 189, [556, 136, 290]),
        ("camel", None, 735, [2597, 3, 1576]),
        ("hit-uav", None, 412, [1748, 719, 965]),
        ("voc", None, 1127, [1314, 30, 1885]),
        ("bdd", None, 700, [5205, 864, 7942]),
        ("bicycles", None, 295, [1143, 571, 558]),
        ("m3fd", None, 112, [461, 0, 454]),
        ("roboflow", None, 203, [140, 0, 0]),
    ];
    for (name, split, pictures, objects) in sets {
        let summary = Dataset::open(&Path::new(&root).join(name), &classes)
            .unwrap()
            .summary;
        let counts = || {
            summary
                .splits
                .iter()
                .filter(|(of, _)| split.is_none_or(|split| split == **of))
                .map(|(_, counts)| counts)
        };
        let found =
            [0, 1, 2].map(|class| counts().map(|counts| counts.objects[class]).sum::<usize>());
        assert_eq!(
            (counts().map(|counts| counts.pictures).sum::<usize>(), found),
            (pictures, objects),
            "{summary}"
        );
    }
}
