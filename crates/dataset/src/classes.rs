//! The classes to detect, and how the names in label files map onto them.

use std::collections::BTreeMap;

use crate::formats::{Fault, text};

/// What a name in a label file stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An object of the class with this index.
    Class(usize),
    /// A region that counts neither way.
    Ignore,
    /// Nothing: it is background.
    Drop,
}

/// Class names, with the aliases that map other names onto them.
#[derive(Clone, Debug, PartialEq)]
pub struct Classes {
    names: Vec<String>,
    keys: Vec<String>,
    aliases: BTreeMap<String, String>,
}

impl Classes {
    /// The built-in alias table, in the syntax that [`Classes::with_aliases`] reads.
    pub const ALIASES: &str = include_str!("aliases.txt");

    /// Car, person and bicycle.
    pub fn street() -> Self {
        Self::new(&["car", "person", "bicycle"].map(String::from))
    }

    /// Any classes. The built-in aliases apply, except to a name that is itself a class.
    pub fn new(names: &[String]) -> Self {
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let aliases = text::lines(Self::ALIASES)
            .filter_map(|(_, line)| alias(line))
            .filter(|(name, _)| !keys.contains(name))
            .collect();
        Self {
            names: names.to_vec(),
            keys,
            aliases,
        }
    }

    /// Adds to the aliases, or changes them, from a file of `NAME = CLASS` lines. In place of a
    /// class, `ignore` makes regions that count neither way and `drop` makes background.
    pub fn with_aliases(mut self, file: &[u8]) -> Result<Self, Vec<Fault>> {
        let text = text::decode(file, text::SMALL_FILE)?;
        let entries = text::each_line(&text, |_, line| {
            let (name, target) = alias(line).ok_or("expected `NAME = CLASS`")?;
            text::name(&name)?;
            if self.direct(&target).is_none() {
                return Err(format!(
                    "{} is not a class; use {}, ignore or drop",
                    text::quote(&target),
                    self.names.join(", ")
                ));
            }
            Ok((name, target))
        })?;
        self.aliases.extend(entries);
        Ok(self)
    }

    /// The names, in class order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// What `name` stands for, whatever its case.
    pub fn role(&self, name: &str) -> Role {
        let name = key(name);
        let role = match self.aliases.get(&name) {
            // With `car = vehicle`, the built-in `truck = car` leads on to vehicle.
            Some(target) => self
                .direct(target)
                .or_else(|| self.direct(self.aliases.get(target)?)),
            None => self.direct(&name),
        };
        role.unwrap_or(Role::Drop)
    }

    /// The class that `name` stands for, if any.
    pub fn find(&self, name: &str) -> Option<usize> {
        match self.role(name) {
            Role::Class(class) => Some(class),
            Role::Ignore | Role::Drop => None,
        }
    }

    fn direct(&self, key: &str) -> Option<Role> {
        match (self.keys.iter().position(|class| class == key), key) {
            (Some(class), _) => Some(Role::Class(class)),
            (None, "ignore") => Some(Role::Ignore),
            (None, "drop") => Some(Role::Drop),
            (None, _) => None,
        }
    }
}

/// The form in which names are compared.
pub(crate) fn key(name: &str) -> String {
    // East Asian keyboards type a full-width copy of ASCII.
    let narrow = |c: char| match c {
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        _ => c,
    };
    let counts = |c: &char| !c.is_whitespace() && !matches!(c, '_' | '-' | '\'' | '’' | '"');
    let letters = name
        .trim_end_matches('.')
        .chars()
        .map(narrow)
        .filter(counts);
    letters.flat_map(char::to_lowercase).collect()
}

fn alias(line: &str) -> Option<(String, String)> {
    let (name, target) = line.split('#').next()?.split_once('=')?;
    Some((key(name), key(target))).filter(|(name, _)| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn own(names: &[&str]) -> Classes {
        Classes::new(
            &names
                .iter()
                .map(|name| name.to_string())
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn names_match_whatever_their_spelling() {
        let street = Classes::street();
        for name in [
            "CAR",
            " Truck",
            "OtherVehicle",
            "other_vehicle",
            "van.",
            "Ｔｒａｍ",
        ] {
            assert_eq!(street.find(name), Some(0), "{name}");
        }
        assert_eq!(street.find("Person_sitting"), Some(1));
        assert_eq!(street.find("bike"), Some(2));
        assert_eq!(street.role("DontCare"), Role::Ignore);
        assert_eq!(street.role("motor"), Role::Drop);
    }

    #[test]
    fn a_class_wins_over_a_built_in_alias() {
        assert_eq!(own(&["car", "Truck"]).find("truck"), Some(1));
        assert_eq!(own(&["truck"]).find("car"), None);
    }

    #[test]
    fn users_change_the_table() {
        let file = "\u{feff}# ours\r\nCar = vehicle\r\n\r\nvan = drop # too few\r\nbus=ignore";
        let classes = own(&["vehicle"]).with_aliases(file.as_bytes()).unwrap();
        let roles = ["car", "truck", "van", "bus"].map(|name| classes.role(name));
        assert_eq!(
            roles,
            [Role::Class(0), Role::Class(0), Role::Drop, Role::Ignore]
        );
    }

    #[test]
    fn every_bad_alias_is_named() {
        let faults = Classes::street()
            .with_aliases(b"bus = cra\nvan = car\nbus car")
            .unwrap_err();
        assert_eq!(
            faults.iter().map(|fault| fault.line).collect::<Vec<_>>(),
            [Some(1), Some(3)]
        );
    }
}
