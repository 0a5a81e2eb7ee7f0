export abstract class Maker<Base> {
  abstract make(): Base;
}

/**
 * Makes instances of a plugin's class. The compiler leaves overrides until last, so unlike a plain function
 * this lets the class use the properties that are declared after it is named.
 */
@final
export class MakerOf<Base, T> extends Maker<Base> {
  make(): Base {
    return <Base>instantiate<T>();
  }
}
