//! The native methods that only SavedModels have.

use super::graphs::string;
use super::guard::{natives, refused};
use super::handles;
use super::programs::strings;
use jarosite_base::text;
use jarosite_models::{Choice, Model};
use jarosite_tensorflow::SavedModel;
use jni::objects::{JLongArray, JObjectArray, JString};
use jni_sys::{jlong, jobject};
use std::path::Path;

natives! {
    fn modelLoadSignature(env, path: JString, signature: JString) -> jlong {
        let (path, signature) = (string(env, &path)?, Some(string(env, &signature)?));
        let model = Model::load(Path::new(&path), &Choice { signature, ..Choice::default() });
        text::forget_all();
        Ok(handles::add(model?))
    }

    fn bundleLoad(env, path: JString, tags: JObjectArray, made: JLongArray) -> jobject {
        let (path, tags) = (string(env, &path)?, strings(env, &tags)?);
        let bundle = SavedModel::open(Path::new(&path)).and_then(|saved| saved.bundle(&tags));
        text::forget_all();
        let bundle = bundle?;
        let meta_graph = env.byte_array_from_slice(&bundle.meta_graph).map_err(refused)?;
        let both = [handles::share(bundle.graph), handles::add(bundle.session)];
        let handed = env.set_long_array_region(&made, 0, &both).map_err(refused);
        handed.inspect_err(|_| both.into_iter().for_each(handles::release))?;
        Ok(meta_graph.into_raw())
    }
}
