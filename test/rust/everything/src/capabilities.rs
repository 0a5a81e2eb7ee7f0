//! Jobs that use a capability on the texts of a batch, and put what they got in `answer`.

use std::io::{Read, Write};

use sluiceway::cache::{Cache, Found, Scope};
use sluiceway::files::File;
use sluiceway::index::Index;
use sluiceway::*;

use crate::Work;

const ORIGIN: &str = "https://api.example.com";

type Answers = Box<dyn Fn(&[&str]) -> Result<Vec<String>>>;

pub fn job(name: &str, setup: &mut Setup) -> Result<Work> {
    let answers: Answers = match name {
        "http" => {
            setup.request(Request::http_to("job", ORIGIN, &[http::Method::Post])?.secrets(&["token"]));
            Box::new(post)
        }
        "cache" => Box::new(cached),
        "index" => Box::new(indexed),
        "files" => Box::new(filed),
        "facts" => Box::new(facts),
        "calls" => {
            let callee =
                setup.functions().into_iter().find(|callee| callee.name == "title_case").expect("the test offers it");
            Box::new(move |texts| {
                let mut column = Builder::new(Text);
                texts.iter().for_each(|text| column.typed::<Text>().push(text));
                let answer = callee.scalar(&[column])?;
                assert!(answer.errors()?.is_empty());
                Ok(answer
                    .column()?
                    .typed::<Text>()
                    .expect("it returns text")
                    .iter()
                    .flatten()
                    .map(String::from)
                    .collect())
            })
        }
        _ => return Err(Error::property("job", "unknown-job", "There is no such job.")),
    };
    let (texts, answer) = (setup.need("text", Text), setup.make("answer", Text));
    Ok(Box::new(move |batch, reply| {
        let texts: Vec<_> = batch.column(texts).iter().flatten().collect();
        answers(&texts)?.iter().for_each(|text| reply.push(answer, text));
        Ok(())
    }))
}

fn post(texts: &[&str]) -> Result<Vec<String>> {
    let call =
        |text: &&str| http::post(ORIGIN, *text).query("q", text).secret_header("authorization", "Bearer ", "token");
    let responses = http::send_all(&texts.iter().map(call).collect::<Vec<_>>());
    let read = |response: http::Response| Ok(format!("{:?} {}", response.header("X-Seen"), response.text()?));
    responses.into_iter().map(|response| read(response?.success()?)).collect()
}

fn shown(found: Found) -> Vec<String> {
    found.iter().map(|value| String::from_utf8_lossy(value.unwrap_or(b"none")).into()).collect()
}

fn cached(texts: &[&str]) -> Result<Vec<String>> {
    let cache = Cache::open("words", Scope::Step)?;
    assert!(cache.claim(texts)?.yours.iter().all(|yours| *yours));
    cache.put(texts.iter().map(|text| (text, text.to_uppercase())), None)?;
    cache.delete(&texts[..1])?;
    let found = cache.get(texts)?;
    cache.destroy()?;
    Ok(shown(found))
}

fn indexed(texts: &[&str]) -> Result<Vec<String>> {
    let mut index = Index::create()?;
    index.append(texts)?;
    index.put(texts.iter().map(|text| (text, text.to_uppercase())))?;
    let rows: Vec<u32> = (0..index.rows()? / 2).rev().collect();
    let pairs = shown(index.get_by_key(texts)?).into_iter().zip(shown(index.get_by_row(&rows)?));
    Ok(pairs.map(|(by_key, by_row)| format!("{by_key} {by_row}")).collect())
}

fn filed(paths: &[&str]) -> Result<Vec<String>> {
    let round_trip = |path: &&str| {
        File::create(path)?.write_all(b"one")?;
        File::append(path)?.write_all(b" two")?;
        let mut text = String::new();
        File::open(path)?.read_to_string(&mut text)?;
        Ok(format!("{text} in {}", files::entries(path.rsplit_once('/').unwrap_or_default().0)?[0].name))
    };
    Ok(paths.iter().map(|path| round_trip(path).unwrap_or_else(|error: Error| error.code().into())).collect())
}

fn facts(names: &[&str]) -> Result<Vec<String>> {
    log::warn(format_args!("asked for {} facts", names.len()));
    log::publish("facts", names.len())?;
    let mut noise = [0; 8];
    random::fill(&mut noise);
    let fact = |name: &&str| {
        Ok(match *name {
            "now" => clock::now().to_string(),
            "noise" => format!("{noise:?}"),
            "published" => format!("{:?}", log::published::<u32>("plugin", "facts")?),
            "REGION" => format!("{:?}", settings::environment(name)?),
            _ => format!("{} {:?}", settings::has(name), settings::get(name).map_err(|error| error.code().to_string())),
        })
    };
    names.iter().map(fact).collect()
}
